// Source files made of real parts: this project's code, with real Chinese prose as comments.

import { readdirSync, readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { root } from '../../__test__/support/tools.js'
import { here } from '../text/install.js'

const require = createRequire(join(here, 'package.json'))
export const iconv = require('iconv-lite')
export const jschardet = require('jschardet')
export const CHARDET = join(here, '.cache/chardet-5.2.0/tests')

/** @param {string} folder */
export const filesUnder = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .toSorted()

const code = filesUnder(join(root, 'crates/core/src')).flatMap((file) => readFileSync(file, 'utf8').match(/^[ -~]+$/gm) ?? [])
const prose = filesUnder(join(CHARDET, 'GB2312')).flatMap((file) => iconv.decode(readFileSync(file), 'gbk').match(/[一-龥，。]{6,30}/g) ?? [])

/** About `size` bytes as GBK, with CRLF. Every fourth line has a comment, unless it is to be ASCII. */
export function source(/** @type {number} */ seed, /** @type {number} */ size, isAscii = false) {
  const lines = []
  for (let at = seed * 997, length = 0; length < size; at++) {
    const comment = at % 4 === 0 && !isAscii ? ` // ${prose[(at >> 2) % prose.length]}` : ''
    lines.push(`${code[at % code.length]}${comment}\r\n`)
    length += lines[lines.length - 1].length + comment.length
  }
  return lines.join('')
}

const KINDS = ['gbk', 'ascii', 'gbk', 'utf8', 'gbk', 'ascii', 'utf8', 'gbk', 'bom', 'utf16']

/** Files of 1 to 20 KB, 25 to a folder: 40% GBK, 20% each ASCII and UTF-8, 10% each UTF-8 and UTF-16 with a BOM. */
export const tree = (/** @type {number} */ count) =>
  Array.from({ length: count }, (_, at) => {
    const kind = KINDS[at % KINDS.length]
    const text = source(at, 1000 + ((at * 7919) % 19_000), kind === 'ascii')
    const bytes = kind === 'bom' ? Buffer.from(`\ufeff${text}`) : iconv.encode(text, kind)
    return { name: `${Math.floor(at / 500)}/${Math.floor(at / 25)}/${at}.c`, text, bytes }
  })
