// npm run test:install: installs a release build in each way that a user can, with each major version
// of pnpm. It builds from source several times, so it is a check for releases. It takes the same
// arguments as `npm test`.

import { join } from 'node:path'
import { buildAddon } from './lib/cargo.js'
import { run } from './lib/run.js'
import { fetchedTools, quietPowerShell, request } from './lib/suite.js'
import { installDependencies, node, npmPackage, pnpm } from './lib/tools.js'

const { nodeArgs, files } = request(['install'])

installDependencies()
buildAddon()
const env = {
  ...quietPowerShell,
  ...fetchedTools(),
  WINSHELL_PNPM_10: pnpm(10),
  WINSHELL_PNPM_11: pnpm(11),
  WINSHELL_PNPM_12: pnpm(12),
  WINSHELL_VERDACCIO: join(npmPackage('verdaccio', '6.10.4'), 'verdaccio', 'bin', 'verdaccio'),
}
run([node(), ...nodeArgs, ...files], { env })
