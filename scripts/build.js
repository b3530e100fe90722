// npm run build [-- --debug | --if-missing]: builds the addon for this machine.

import { existsSync, rmSync } from 'node:fs'
import { parseArgs } from 'node:util'
import { addonPath, buildAddon, hasDebugAddon } from './lib/cargo.js'
import { PLATFORMS } from './lib/platforms.js'

const { values } = parseArgs({ options: { debug: { type: 'boolean' }, 'if-missing': { type: 'boolean' } } })

// `prepare` also runs on packing, when it must keep a binary from `npm run build:all`, but none that tests left.
if (values['if-missing'] && !process.env.WINSHELL_PACK_DEBUG) {
  for (const name of Object.keys(PLATFORMS).filter(hasDebugAddon)) rmSync(addonPath(name))
}
if (!(values['if-missing'] && existsSync(addonPath()))) buildAddon({ debug: values.debug })
