// npm run test:windows: cross-builds for Windows, and runs the Rust tests and the node:test suites
// under Wine. It takes the same arguments as `npm test`, and `--all`.

import { dirname } from 'node:path'
import { buildAddon, buildStandIn, keepReleaseAddon } from './lib/cargo.js'
import { crossRust, WINDOWS_TARGET } from './lib/cross.js'
import { runSuites } from './lib/pool.js'
import { run } from './lib/run.js'
import { CARGO_TEST, packAsBuilt, packedPlugin, quietPowerShell, request, thriftyDotnet } from './lib/suite.js'
import { installDependencies } from './lib/tools.js'
import { fetchedWindowsTools, succeedsWithWine, windowsPath, wine } from './lib/wine.js'

/**
 * Suites for every platform that drive a device or a whole dsh. Each starts dozens of processes, which
 * is dear under Wine, so they wait for `--all`. __test__/windows has remote suites of its own.
 */
const ONLY_WITH_ALL = /^__test__\/(remote-.*|uuyc-(fleet|gate|jobs)|(.*-)?turns|readme|doctor|stand-in.*)\.test\.js$/

const { debug, whole, all, exec, cwd, nodeArgs, files } = request(['.', 'windows', 'windows/chinese', 'wine'])

installDependencies()
const build = { target: WINDOWS_TARGET, env: crossRust(), withTests: whole }
if (whole && debug) keepReleaseAddon('win32-x64')
buildAddon({ ...build, name: 'win32-x64', debug, withTests: whole && debug })
const env = {
  ...build.env,
  ...quietPowerShell,
  ...thriftyDotnet,
  ...packAsBuilt,
  ...fetchedWindowsTools(),
  CARGO_BUILD_TARGET: WINDOWS_TARGET,
  CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER: wine().join(' '),
  WINSHELL_STAND_IN: windowsPath(buildStandIn(build)),
  WINSHELL_TARBALL: whole ? windowsPath(packedPlugin()) : undefined,
}

/**
 * The suites of __test__/wine write to the registry, which the others read.
 * @param {string} name
 * @param {string[]} argv
 * @returns {import('./lib/pool.js').Suite}
 */
const suite = (name, argv) => ({ name, alone: dirname(name).endsWith('wine'), run: (stdio) => succeedsWithWine(argv, env, stdio) })

if (exec) run(exec, { env, cwd })
else {
  const chosen = whole && !all ? files.filter((file) => !ONLY_WITH_ALL.test(file)) : files
  const suites = chosen.map((file) => suite(file, [...wine(), 'node.exe', ...nodeArgs, file]))
  await runSuites([...suites, ...(whole ? [suite('cargo test', CARGO_TEST)] : [])])
}
