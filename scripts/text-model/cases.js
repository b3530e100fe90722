// The cases that the prices are fitted on, as the lines that crates/text/examples/fit.rs reads.
// Their text is new to the model, and is not the benchmark's. Expected values follow by construction.
import { readFileSync } from 'node:fs'
import { encode, fits, makeCases, misread } from '../../bench/text/cases.js'
import { invent } from './invented.js'

const HOSTS = [{ ansi: 936, oem: 936 }, null, { ansi: 1252, oem: 850 }, null, { ansi: 1252, oem: 437 }]
const OTHER_PAGES = {
  1250: 'pl cs hu ro hr sk', 28592: 'pl cs hu sl', 1251: 'ru uk bg', 20866: 'ru', 28595: 'ru bg', 1253: 'el', 28597: 'el',
  1254: 'tr', 1255: 'he', 1256: 'ar', 1257: 'lt lv', 874: 'th', 1252: 'de fr es it nl sv da fi ca',
}

/** To change sound text is far worse than to leave garbled text alone. */
const WEIGHTS = { home: 3, away: 1, sound: 10, tested: 200 }

/** @type {(kind: string, task: string, weight: number, pages: { ansi: number, oem: number } | null, input: Uint8Array | string, expected: string) => string} */
export const row = (kind, task, weight, pages, input, expected) =>
  [kind, task, weight, pages?.ansi ?? 0, pages?.oem ?? 0, Buffer.from(input).toString('hex'), Buffer.from(expected).toString('hex')].join('\t')

/** @type {<T>(items: T[], count: number) => T[]} */
const spread = (items, count) => items.filter((_, at) => at % Math.ceil(items.length / count) === 0)

/** @type {(texts: string[]) => string[]} */
const linesOf = (texts) => [...new Set(texts.flatMap((text) => text.split('\n')))].filter((line) => /\P{ASCII}/u.test(line) && !line.includes('\uFFFD'))

/** @param {string[]} chinese */
function* inventedRows(chinese) {
  const { letters, formula, sign, quoted, counted, table, tree } = invent(2)
  for (let at = 0; at < 500; at++) {
    const host = HOSTS[at % HOSTS.length]
    for (const text of [letters(), formula(), sign(), quoted(), counted(), table()]) {
      yield row('sound invented', 'repair', WEIGHTS.sound, host, text, text)
      yield row('invented in UTF-8', 'decode', WEIGHTS.home, host, text, text)
    }
    const [signed, drawn, western] = [`${sign()}\r\n`, tree(), host?.ansi === 936 ? null : host]
    yield row(`sign in page 1252 ${western ? 'home' : 'away'}`, 'decode', WEIGHTS[western ? 'home' : 'away'], western, encode(signed, 1252), signed)
    if (at % 5 > 0) continue
    yield row('garbled sign', 'repair', WEIGHTS.away, null, misread(encode(signed, 1252), 28591), signed)
    yield row('tree', 'decode', WEIGHTS.home, HOSTS[2], encode(drawn, 850), drawn)
    if (at % 25 === 0) yield row('garbled tree', 'repair', WEIGHTS.home, null, misread(encode(drawn, 437), 1252), drawn)
    // A log that cuts its lines at a length.
    const cut = Buffer.concat([Buffer.from(`${chinese[at]}\n`), Buffer.from(chinese[at + 1]).subarray(0, 4 + (at % 31)), Buffer.from(`\n${chinese[at + 2]}\n`)])
    yield row('cut UTF-8', 'decode', WEIGHTS.home, at % 2 ? HOSTS[0] : null, cut, cut.toString())
  }
}

/** The tests' examples, which must stay right. */
export function testedRows() {
  const lines = ['decode-reports', 'repair-reports', 'text-examples'].flatMap((name) =>
    readFileSync(new URL(`../../__test__/fixtures/${name}.jsonl`, import.meta.url), 'utf8').trim().split('\n'),
  )
  return lines.map((line) => {
    const { hex, text, codePages, expected } = JSON.parse(line)
    return row('tested', hex ? 'decode' : 'repair', WEIGHTS.tested, codePages, hex ? Buffer.from(hex, 'hex') : text, expected ?? text)
  })
}

/**
 * @param {object} sources
 * @param {(language: string) => string[]} sources.messages
 * @param {string[][]} sources.sound Sound text in any language, in groups that count alike
 * @param {string[]} sources.files Source files
 */
export function* caseRows({ messages, sound, files }) {
  const spelled = new Map([['zh-cn', 'zh'], ['zh-tw', 'zh-Hant'], ['pt-br', 'pt']])
  const { decoding, repairing, working } = makeCases(200, 11, (folder) => linesOf(messages(spelled.get(folder) ?? folder)))
  for (const place of /** @type {const} */ (['home', 'away'])) {
    for (const { kind, codePages, bytes, text, expected } of [...decoding, ...repairing, ...working]) {
      const pages = place === 'home' ? codePages : null
      yield row(`${kind} ${place}`, bytes ? 'decode' : 'repair', WEIGHTS[text === expected ? 'sound' : place], pages, bytes ?? text, expected)
      if (kind === 'file') yield row(`identify ${place}`, 'identify', WEIGHTS[place], pages, bytes, expected)
    }
  }
  const chinese = linesOf(messages('zh')).filter((line) => fits(line, 936))
  for (const [page, languages] of Object.entries(OTHER_PAGES)) {
    for (const language of languages.split(' ')) {
      const lines = spread(linesOf(messages(language)).filter((line) => fits(line, page)), 240)
      for (let at = 0; at < lines.length; at += 12) {
        const text = lines.slice(at, at + 12).join('\n')
        yield row('document away', 'decode', WEIGHTS.home, null, encode(text, page), text)
        const [written, unusual] = [Number(page), [1252, 437, 850, 1251, 1250][(at / 12) % 5]]
        const misreadLine = misread(encode(lines[at], written), unusual)
        if (at < 60 && written !== unusual) yield row('garbled unusually', 'repair', WEIGHTS.away, null, misreadLine, lines[at])
        // These take long, so there are few.
        if (at === 0 && written !== 1252) yield row('garbled document', 'repair', WEIGHTS.away, null, misread(encode(text, written), 1252), text)
        const before = `${chinese.slice(at, at + 30).join('\n')}\n`
        if (at === 0) yield row('second page', 'decode', WEIGHTS.away, HOSTS[0], Buffer.concat([encode(before, 936), encode(text, written)]), before + text)
        if (at === 0) yield row('one garbled line', 'repair', WEIGHTS.away, null, before + misread(Buffer.from(lines[at]), 1252), before + lines[at])
        const reader = [Number(page), 1252, 10000, 437][at / 12 % 4]
        const garbled = misread(Buffer.from(lines[at]), reader)
        const word = /\p{L}*[^\P{L}\p{ASCII}]\p{L}*/u.exec(lines[at])?.[0] ?? ''
        if (word.length > 2 && reader !== Number(page)) yield row('garbled UTF-8 word', 'repair', WEIGHTS.away, null, misread(Buffer.from(word), reader), word)
        if (!garbled.includes('\uFFFD')) yield row('garbled UTF-8', 'repair', WEIGHTS.home, null, garbled, lines[at])
      }
    }
  }
  const czech = messages('cs').map((line) => line.replaceAll(/(?<=\b[aikosuvz]) /gu, '\u00A0'))
  for (const [at, line] of [...sound, czech].flatMap((group) => spread(linesOf(group), 800)).entries()) {
    yield row('sound line', 'repair', WEIGHTS.sound, HOSTS[at % HOSTS.length], line, line)
    if (at % 3 === 0) yield row('sound UTF-8', 'decode', WEIGHTS.sound, HOSTS[at % HOSTS.length], line, line)
  }
  yield* inventedRows(chinese)
  for (const [at, file] of files.entries()) {
    const text = linesOf([file]).slice(0, 40).join('\n')
    yield row('sound file', 'repair', WEIGHTS.sound, HOSTS[at % HOSTS.length], text, text)
    yield row('real file in UTF-8', 'decode', WEIGHTS.sound, HOSTS[at % HOSTS.length], text, text)
    const host = /\p{sc=Han}/u.test(text) ? HOSTS[0] : HOSTS[2 + 2 * (at % 2)]
    const first = file.search(/\P{ASCII}/u)
    const start = file.slice(Math.max(0, first - 400), first + 1000).replaceAll(/\r?\n/gu, '\r\n')
    if (host && fits(start, host.ansi)) {
      for (const task of ['decode', 'identify']) yield row(`real file, ${task}`, task, WEIGHTS.sound, host, encode(start, host.ansi), start)
    }
  }
}
