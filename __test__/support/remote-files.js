// What the tests of remote files share.
import { createHash } from 'node:crypto'
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join, relative } from 'node:path'

export const noise = (length, seed = '') => createHash('shake256', { outputLength: length }).update(seed).digest()

/** Lines of settings that deflate to about half. */
export function settings(count, seed = '') {
  return Array.from({ length: count }, (_, line) => `setting_${line} = ${noise(16, seed + line).toString('hex')}\r\n`)
}

/** `tree` maps paths to contents, and to null for an empty folder. */
export function writeTree(root, tree) {
  for (const [name, content] of Object.entries(tree)) {
    const path = join(root, name)
    mkdirSync(content === null ? path : dirname(path), { recursive: true })
    if (content !== null) writeFileSync(path, content)
  }
}

/** As `writeTree` takes it. */
export function readTree(root) {
  const entries = readdirSync(root, { recursive: true, withFileTypes: true }).map((entry) => [join(entry.parentPath, entry.name), entry])
  const leaves = entries.filter(([path, entry]) => !entry.isDirectory() || readdirSync(path).length === 0)
  return Object.fromEntries(leaves.map(([path, entry]) => [relative(root, path).split(process.platform === 'win32' ? '\\' : '/').join('/'), entry.isFile() ? readFileSync(path, 'utf8') : null]))
}

/** The result of `work`, with the characters that were `typed` to the device for it. */
export async function withTyping(standIn, work) {
  const before = standIn.typed().length
  return { ...(await work()), typed: standIn.typed().length - before }
}
