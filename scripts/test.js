// npm test: fetches the tools, builds, and runs the Rust tests and the node:test suites on this machine.
// See CONTRIBUTING.md for its arguments.

import { buildAddon, keepReleaseAddon } from './lib/cargo.js'
import { runSuites, succeeds } from './lib/pool.js'
import { capture, run } from './lib/run.js'
import { CARGO_TEST, packedPlugin, request, thriftyDotnet, toolEnvironment } from './lib/suite.js'
import { installDependencies, node } from './lib/tools.js'

const isWindows = process.platform === 'win32'

function platformFolders() {
  if (!isWindows) return ['posix']
  return capture(['chcp.com']).endsWith('936') ? ['windows', 'windows/chinese'] : ['windows']
}

const { debug, whole, exec, cwd, nodeArgs, files } = request(['.', ...platformFolders()])

installDependencies()
if (whole && debug) keepReleaseAddon()
buildAddon({ debug, withTests: whole && debug })
const env = { ...toolEnvironment({ withTests: whole }), ...thriftyDotnet, WINSHELL_TARBALL: whole ? packedPlugin() : undefined }

/**
 * On Windows all suites share our console, and its code page.
 * @param {string} name
 * @param {string[]} argv
 * @returns {import('./lib/pool.js').Suite}
 */
const suite = (name, argv) => ({ name, alone: isWindows, run: (stdio) => succeeds(argv, env, stdio) })

if (exec) run(exec, { env, cwd })
else await runSuites([...files.map((file) => suite(file, [node(), ...nodeArgs, file])), ...(whole ? [suite('cargo test', CARGO_TEST)] : [])])
