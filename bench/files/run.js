// dsh's file tools with the plugin, beside dsh alone. See docs/benchmarks.md.
//
//   npm run bench -- files                  speed, then one edit of each of chardet's test files
//   npm run bench -- files speed
//   npm run bench -- files edits FOLDER…    one edit of each file in these folders, on a copy

import { install } from '../text/install.js'

install()
const { CHARDET } = await import('./inputs.js')
const [section, ...folders] = process.argv.slice(2)
if (section !== 'edits') await (await import('./speed.js')).speed()
if (section !== 'speed') await (await import('./edits.js')).edits(folders.length > 0 ? folders : [CHARDET])
