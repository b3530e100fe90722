// One edit of each real file: a line is doubled, one with text beyond ASCII if there is any. It is
// exact if the file's bytes are all still there, around one insertion, and it then reads as expected.

import { cpSync, readFileSync } from 'node:fs'
import { basename, relative } from 'node:path'
import { startFileHost } from '../../__test__/support/files.js'
import { printTable } from '../tools/measure.js'
import { filesUnder } from './inputs.js'

/** @param {string[]} folders */
export async function edits(folders) {
  const hosts = { 'With the plugin': await startFileHost(), 'dsh alone': await startFileHost({ config: null }) }
  /** @type {(string | number)[][]} */
  const rows = [['One edit of each text file', 'Exact', 'Refused', 'Damaged']]
  const binary = new Set()
  for (const [name, host] of Object.entries(hosts)) {
    for (const folder of folders) cpSync(folder, host.path(basename(folder)), { recursive: true })
    const counts = { exact: 0, refused: 0, damaged: 0 }
    for (const file of filesUnder(host.workspace).map((path) => relative(host.workspace, path))) {
      if (binary.has(file)) continue
      const [result, why] = await editOnce(host, file)
      const isOurs = name === 'With the plugin'
      if (result === 'empty' || (isOurs && /binary file/.test(why))) binary.add(file)
      else counts[result]++
      if (isOurs && !binary.has(file) && result !== 'exact') console.error(`${result}: ${file}: ${why}`)
    }
    rows.push([name, ...Object.values(counts)])
    await host.close()
  }
  printTable(rows)
  console.log(`${binary.size} more files are binary, or have no line that occurs once.`)
}

/** @type {(host: any, file: string) => Promise<['exact' | 'refused' | 'damaged' | 'empty', string]>} */
async function editOnce(host, file) {
  const [before, read] = [readFileSync(host.path(file)), await host.read(file)]
  if (read.isError) return ['refused', read.text]
  /** @type {{ number: number, text: string }[]} */
  const lines = read.value.lines.filter((/** @type {any} */ { text }) => text.trim() && text.length < 2000 && !text.includes('\ufffd'))
  const isAscii = (/** @type {{ text: string }} */ { text }) => Number(/^[\0-\x7f]*$/.test(text))
  for (const { number, text } of lines.toSorted((one, other) => isAscii(one) - isAscii(other)).slice(0, 50)) {
    const edit = await host.call('edit', { file_path: file, old_string: text, new_string: `${text}\n${text}` })
    if (edit.error?.info?.code === 'FS_AMBIGUOUS_EDIT') continue
    if (edit.isError) return ['refused', edit.text]
    const again = await host.read(file, { offset: number, limit: 2 })
    const readsRight = again.value?.lines.filter((/** @type {any} */ line) => line.text.trimEnd() === text.trimEnd()).length === 2
    return [readsRight && isOneInsertion(before, readFileSync(host.path(file))) ? 'exact' : 'damaged', text]
  }
  return ['empty', '']
}

/** @type {(before: Buffer, after: Buffer) => boolean} */
function isOneInsertion(before, after) {
  let same = 0
  while (same < before.length && before[same] === after[same]) same++
  return after.length > before.length && after.subarray(after.length - before.length + same).equals(before.subarray(same))
}
