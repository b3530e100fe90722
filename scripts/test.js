// npm test: fetches the tools, builds, and runs the Rust tests and the node:test suites on this machine.
// See CONTRIBUTING.md for its arguments.

import { join } from 'node:path'
import { buildAddon } from './lib/cargo.js'
import { capture, run } from './lib/run.js'
import { request, toolEnvironment } from './lib/suite.js'
import { installDependencies, node, npmPackage, pnpm } from './lib/tools.js'

function platformFolders() {
  if (process.platform !== 'win32') return ['posix']
  return capture(['chcp.com']).endsWith('936') ? ['windows', 'windows/chinese'] : ['windows']
}

const { debug, whole, exec, cwd, nodeArgs, files } = request(['.', ...platformFolders(), 'install'])

installDependencies()
buildAddon({ debug })
const env = {
  ...toolEnvironment(),
  WINSHELL_PNPM_10: pnpm(10),
  WINSHELL_PNPM_11: pnpm(11),
  WINSHELL_PNPM_12: pnpm(12),
  WINSHELL_VERDACCIO: join(npmPackage('verdaccio', '6.10.4'), 'verdaccio', 'bin', 'verdaccio'),
}

if (whole) run(['cargo', 'test'], { env })
if (exec) run(exec, { env, cwd })
else run([node(), ...nodeArgs, ...files], { env })
