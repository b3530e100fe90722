// node scripts/prepare-ci.js <step>…: does early what the tests would do on first use, so that .ci/run
// can fetch while it builds.

import { buildStandIn } from './lib/cargo.js'
import { crossRust, WINDOWS_TARGET } from './lib/cross.js'
import { fetchedTools } from './lib/suite.js'
import { installDependencies } from './lib/tools.js'
import { fetchedWindowsTools } from './lib/wine.js'

/** @type {Record<string, () => unknown>} */
const steps = {
  tools: () => [installDependencies(), fetchedTools()],
  build: () => buildStandIn({ withTests: true }),
  'windows-tools': fetchedWindowsTools,
  'windows-build': () => buildStandIn({ withTests: true, target: WINDOWS_TARGET, env: crossRust() }),
}

for (const name of process.argv.slice(2)) steps[name]()
