// Running Windows programs on Debian 12 for x64.

import { spawn, spawnSync } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { copyFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { cached, fingerprint } from './cache.js'
import { crossRust, debianPackages, toolchain, WINDOWS_TARGET } from './cross.js'
import { succeeds } from './pool.js'
import { Failure, run } from './run.js'
import { condaPackage, host, nodeFor, pnpmScript } from './tools.js'

const ATTEMPTS = 5

function wineFolder() {
  debianPackages('patchelf', 'libunwind8', 'locales')
  const script = join(toolchain, 'wine.sh')
  return cached(`wine-${fingerprint(script)}`, (cwd) => {
    run(['bash', script, join(condaPackage('powershell', '7.5.4', 'win-64'), 'powershell')], { cwd })
  })
}

/** The command to put in front of a Windows program, to run it in a console on code page 936. */
export function wine() {
  const [source, script] = ['console.rs', 'console.sh'].map((file) => join(toolchain, file))
  const launcher = cached(`console-${fingerprint(source, script)}`, (cwd) => {
    run(['rustc', '-O', '--edition=2024', '--target', WINDOWS_TARGET, source], { cwd, env: crossRust() })
    copyFileSync(script, join(cwd, 'console.sh'))
  })
  return ['bash', join(launcher, 'console.sh'), join(wineFolder(), 'bin', 'wine')]
}

/**
 * A path of this machine, as a program under Wine sees it.
 * @param {string} path
 */
export function windowsPath(path) {
  return `Z:${path.replaceAll('/', '\\')}`
}

/** Fetches Wine and what the tests run in it, and names them as __test__/support expects. */
export function fetchedWindowsTools() {
  const pnpm = cached(`pnpm-win-64-${fingerprint(join(pnpmScript(), '..', '..', 'package.json'))}`, (folder) => {
    writeFileSync(join(folder, 'pnpm.cmd'), `@node "${windowsPath(pnpmScript())}" %*\r\n`)
  })
  return {
    WINEPATH: [dirname(nodeFor('win32', 'x64')), condaPackage('python', '3.13.15', 'win-64'), pnpm].map(windowsPath).join(';'),
    WINSHELL_HOST: windowsPath(host('win32')),
    WINSHELL_PWSH: String.raw`C:\windows\system32\WindowsPowerShell\v1.0\pwsh.exe`,
    WINSHELL_WINE: wine().join(' '),
  }
}

/**
 * Runs a command that uses Wine, and tells whether it succeeded.
 *
 * Wine's server, its kernel, crashes now and then, and its programs then wait for ever. Such a run
 * starts again.
 * @param {string[]} argv
 * @param {NodeJS.ProcessEnv} env
 * @param {import('./pool.js').Stdio} stdio
 */
export async function succeedsWithWine(argv, env, stdio) {
  const server = join(wineFolder(), 'bin', 'wineserver')
  for (let attempt = 1; attempt <= ATTEMPTS; attempt++) {
    startServer(server)
    const watch = spawn(server, ['--wait'], { stdio: 'ignore' })
    // Wine's processes leave their parent and its group, so this run's are known by a mark that they inherit.
    const mark = randomUUID()
    // A program that has lost its server may also fail at once, so the server gets a moment to be missed.
    const verdict = succeeds(argv, { ...env, WINSHELL_WINE_RUN: mark }, stdio).then((passed) => passed || sleep(500, false))
    const outcome = await Promise.race([verdict, once(watch, 'exit').then(() => 'crashed')])
    watch.kill()
    if (outcome !== true) killMarked(mark)
    if (typeof outcome === 'boolean') return outcome
    console.error(`Wine's server died during attempt ${attempt} of ${ATTEMPTS} at ${argv.at(-1)}.`)
  }
  throw new Failure("Wine's server keeps dying")
}

/**
 * Starts the server and Wine's own services, unless they run already. The services serve every
 * suite, so they must not bear the mark of the first.
 * @param {string} server
 */
function startServer(server) {
  const { status } = spawnSync(server, ['--persistent=60'], { stdio: 'ignore' })
  if (status === 0) spawnSync(join(dirname(server), 'wine'), ['cmd', '/c', 'exit'], { stdio: 'ignore', timeout: 120_000 })
}

/** @param {string} mark */
function killMarked(mark) {
  // By thread, since a process whose first thread has ended shows no environment.
  const { stdout } = spawnSync('sh', ['-c', 'grep --files-with-matches "$0" /proc/[0-9]*/task/*/environ', mark], { encoding: 'utf8' })
  spawnSync('sh', ['-c', 'kill -KILL "$@"', 'sh', ...new Set(stdout.match(/(?<=^\/proc\/)\d+/gm))])
}
