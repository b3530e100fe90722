// What the test runners and the bench share: their arguments, the choice of test files, the environment.

import { existsSync, readdirSync } from 'node:fs'
import { dirname, join, relative, resolve } from 'node:path'
import { buildStandIn } from './cargo.js'
import { Failure, pathWith, root } from './run.js'
import { bubblewrap, host, hostExecutable, node, pnpm, pwsh } from './tools.js'

/**
 * Reads `[--debug] [--option=value for node]… [file]…`, or `--exec command…`.
 * @param {string[]} folders under __test__, whose suites run when no file is named
 */
export function request(folders) {
  const args = process.argv.slice(2)
  const cwd = process.env.INIT_CWD ?? root
  if (args[0] === '--exec') return { debug: true, whole: false, exec: args.slice(1), cwd, nodeArgs: [], files: [] }

  const named = args.filter((arg) => !arg.startsWith('-')).map((file) => relative(root, resolve(cwd, file)))
  const missing = named.find((file) => !existsSync(join(root, file)))
  if (missing) throw new Failure(`there is no test file ${missing}. Write an option of node as --name=value.`)
  const options = args.filter((arg) => arg.startsWith('-') && arg !== '--debug')
  const whole = named.length === 0
  const files = whole ? folders.flatMap(suitesIn) : named
  // One suite at a time: on Windows they share a console, with its code page, and a registry.
  const nodeArgs = ['--test', '--test-concurrency=1', '--test-reporter=spec', ...options]
  return { debug: !whole || args.includes('--debug'), whole, cwd, nodeArgs, files }
}

/** @param {string} folder */
function suitesIn(folder) {
  const path = join('__test__', folder)
  if (!existsSync(join(root, path))) return []
  return readdirSync(join(root, path))
    .filter((file) => file.endsWith('.test.js'))
    .map((file) => join(path, file))
}

/** PowerShell must not call home from a test. */
export const quietPowerShell = { POWERSHELL_TELEMETRY_OPTOUT: '1', POWERSHELL_UPDATECHECK: 'Off' }

/** Fetches and builds this machine's tools, and names them as __test__/support expects. */
export function toolEnvironment() {
  return {
    ...quietPowerShell,
    PATH: pathWith(dirname(node()), dirname(pwsh()), pnpm(11)),
    WINSHELL_BUBBLEWRAP: bubblewrap(),
    WINSHELL_HOST: host(),
    WINSHELL_HOST_EXECUTABLE: hostExecutable(),
    WINSHELL_PWSH: pwsh(),
    WINSHELL_STAND_IN: buildStandIn(),
  }
}
