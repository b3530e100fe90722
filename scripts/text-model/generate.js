// Writes the text model's tables. Run `npm start` in this folder; it needs Python with pip.
import { mkdirSync, writeFileSync } from 'node:fs'
import { spellingTable, trainAlphabets } from './alphabets.js'
import { asciiTable } from './ascii.js'
import { describeCharacters } from './characters.js'
import { pairTable, trainCjk } from './cjk.js'
import { trainClasses } from './classes.js'
import { eighths } from './counts.js'
import { trainGaps } from './gaps.js'

const folder = new URL('../../crates/text/src/model/tables/', import.meta.url)

/** The widest row. The scorer always reads this many bytes, and ignores the languages an alphabet lacks. */
const LANES = 24
const BLOCK = 32

/** @type {(name: string, content: Uint8Array | Uint16Array | string) => void} */
function save(name, content) {
  writeFileSync(new URL(name, folder), content)
  console.log(name.padEnd(20), Buffer.byteLength(content), 'bytes')
}

/**
 * Keeps each distinct row once.
 * @param {number[][]} rows
 */
function share(rows) {
  /** @type {Map<string, number>} */
  const numbers = new Map()
  /** @type {number[]} */
  const bytes = []
  const index = rows.map((row) => {
    const number = numbers.get(row.join()) ?? numbers.size
    if (number === numbers.size) bytes.push(...row)
    numbers.set(row.join(), number)
    return number
  })
  return { index, bytes }
}

/** @param {number[][]} entries */
function saveCharacters(entries) {
  const blocks = Array.from({ length: entries.length / BLOCK }, (_, at) => entries.slice(at * BLOCK, (at + 1) * BLOCK))
  const { index, bytes } = share(blocks.map((block) => block.flat()))
  save('char-blocks.bin', Uint16Array.from(index))
  save('chars.bin', Uint8Array.from(bytes))
}

/** @param {import('./alphabets.js').Alphabet[]} alphabets */
function saveAlphabets(alphabets) {
  const shared = alphabets.map(({ rows }) => share(rows))
  const listing = alphabets.map(({ script, size, priors }, at) => {
    const before = shared.slice(0, at)
    const starts = [before.flatMap(({ index }) => index), before.flatMap(({ bytes }) => bytes)]
    const numbers = [size, ...starts.map(({ length }) => length.toLocaleString('en').replace(',', '_'))]
    return `    Alphabet::new(${numbers.join(', ')}, &[${priors.map(eighths).join(', ')}]), // ${script}\n`
  })
  save('letter-pairs.bin', Uint16Array.from(shared.flatMap(({ index }) => index)))
  save('letter-rows.bin', Uint8Array.from([...shared.flatMap(({ bytes }) => bytes), ...new Uint8Array(LANES)]))
  save('alphabets.rs', `// Written by scripts/text-model.\n[\n${listing.join('')}]\n`)
}

mkdirSync(folder, { recursive: true })
const [alphabets, cjk, { follows, signs }] = [trainAlphabets(), trainCjk(), trainClasses()]
saveAlphabets(alphabets)
saveCharacters(describeCharacters(alphabets, cjk, signs))
save('cjk-pairs.bin', pairTable(cjk))
save('ascii-pairs.bin', Uint8Array.from(asciiTable()))
save('spellings.bin', spellingTable(alphabets))
save('follows.bin', follows)
save('gaps.bin', new Uint8Array(trainGaps().buffer))
