// A host with dsh's file tools as its base bundle mounts them, and files in known bytes.

import assert from 'node:assert/strict'
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import { startHost } from './host.js'
import { importHost } from './tools.js'

export const CHINESE = { codePages: { ansi: 936, oem: 936 } }
export const WESTERN = { codePages: { ansi: 1252, oem: 850 } }
export const BOM = Buffer.from('\ufeff')

/** Strings, as UTF-8, and buffers joined. */
export const bytes = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part)))
export const hex = (digits) => Buffer.from(digits, 'hex')
export const utf16le = (text) => Buffer.from(text, 'utf16le')
export const utf16be = (text) => utf16le(text).swap16()

/** Encodes by the tables of Node's own decoder, which the addon shares nothing with. */
export function encoder(label) {
  const [decoder, codes] = [new TextDecoder(label), new Map()]
  const learn = (...code) => codes.has(decoder.decode(Buffer.from(code))) || codes.set(decoder.decode(Buffer.from(code)), code)
  for (let byte = 0; byte < 0x100; byte++) learn(byte)
  for (let lead = 0x81; lead < 0xff; lead++) for (let trail = 0x40; trail < 0xff; trail++) learn(lead, trail)
  return (text) => Buffer.from([...text].flatMap((character) => codes.get(character) ?? assert.fail(`${label} has no ${character}`)))
}
export const gbk = encoder('gbk')
export const sjis = encoder('shift_jis')
export const cp1252 = (text) => Buffer.from(text.replaceAll('™', '\x99'), 'latin1')

/**
 * As `startHost`. `provider` turns dsh's file system class into the one to mount, and `policy: false`
 * leaves out read-before-write.
 */
export async function startFileHost({ config = { codePages: null }, provider = (stock) => stock, policy = true, ...options } = {}) {
  const host = await startHost({ ...options, config: null })
  await host.ctx.plugin(provider((await importHost('@deepseek-ai/dsh-fs-sandbox')).default), {})
  const rows = { 'tool-fs': {}, 'tool-str-replace-editor': {}, 'tool-fs-search': { sampleOverCapGlobResults: false } }
  for (const [name, rowConfig] of Object.entries({ ...(policy && { 'fs-observation-policy': {} }), ...rows })) {
    await host.ctx.plugin(await importHost(`@deepseek-ai/dsh-${name}`), rowConfig)
  }
  if (config) await host.load(config)

  return Object.assign(host, {
    path: (name) => resolve(host.workspace, name),
    bytesOf: (name) => readFileSync(host.path(name)),
    put(name, content) {
      mkdirSync(dirname(host.path(name)), { recursive: true })
      writeFileSync(host.path(name), content)
    },
    read: (name, more) => host.call('read', { file_path: name, ...more }),
    /** These two read first, as a model must. */
    async edit(name, old_string, new_string, more) {
      await host.read(name)
      return host.call('edit', { file_path: name, old_string, new_string, ...more })
    },
    async write(name, content) {
      await host.read(name)
      return host.call('write', { file_path: name, content })
    },
    /** Every match, as `path:number:line`. */
    async grep(pattern, more) {
      const { value } = accepted(await host.call('grep', { pattern, ...more }))
      return value.matches.map(({ path, lineNumber, line }) => `${path.replaceAll('\\', '/')}:${lineNumber}:${line}`)
    },
  })
}

export function accepted(result) {
  assert.equal(result.isError, false, result.text)
  return result
}

export function refused(result, pattern) {
  assert.equal(result.isError, true, result.text)
  assert.match(result.text, pattern)
  return result
}

/** The text of a `read`. */
export const textOf = (result) => accepted(result).value.lines.map(({ text }) => text).join('\n')
