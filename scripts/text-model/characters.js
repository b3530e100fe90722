// What kind of thing each character of the Basic Multilingual Plane is, and what it costs.
import { cost, Counts, eighths } from './counts.js'
import { cldrLanguages, keywords } from './sources.js'

/** In the order of `Kind` in crates/text/src/model/kind.rs. */
const KINDS = [
  'space', 'digit', 'punctuation', 'lower', 'upper', 'han', 'kana', 'hangul', 'halfKana', 'wide',
  'open', 'close', 'joiner', 'symbol', 'box', 'emoji', 'junk', 'lost',
]

/** Scripts whose letters have a cost each, but no model of pairs. Any other shares one more number. */
const PLAIN_SCRIPTS = [
  'Armenian', 'Georgian', 'Devanagari', 'Bengali', 'Gurmukhi', 'Gujarati', 'Oriya', 'Tamil', 'Telugu', 'Kannada',
  'Malayalam', 'Sinhala', 'Lao', 'Tibetan', 'Myanmar', 'Ethiopic', 'Khmer', 'Syriac', 'Thaana', 'Nko', 'Cherokee',
  'Mongolian', 'Tifinagh', 'Canadian_Aboriginal', 'Bopomofo', 'Hangul', 'Yi',
]

/**
 * Signs that no corpus of translations has in the proportions that consoles do, with their bits. The first match counts.
 * @type {[kind: string, bits: number, chars: string | RegExp][]}
 */
const SIGNS = [
  ['lost', 0, '\uFFFD'],
  ['space', 0.5, ' '],
  ['space', 1.5, '\r\n'],
  ['space', 4, '\t'],
  ['space', 7, '\0\u001B'],
  ['junk', 0, '\u0007\b\v\f\u001E\u001F\uFEFF'],
  ['junk', 2, /[^\P{Cc}\u0080-\u009F]/u],
  // Powerline and icon fonts put their glyphs here.
  ['junk', 4, /[\uE0A0-\uE0D4\uF000-\uF2FF]/u],
  ['junk', 7, /[\p{Cc}\p{Co}]/u],
  ['junk', 12, /[\p{Cn}\p{Cs}]/u],
  ['digit', 3.3, /[0-9]/u],
  ['digit', 11, /[\u0660-\u0669\u06F0-\u06F9\u0966-\u096F\u0E50-\u0E59]/u],
  ['punctuation', 2.5, '.,:'],
  ['punctuation', 4, '"\'()-/\\_'],
  ['punctuation', 5.5, '!?;=[]<>'],
  ['punctuation', 7, '#$%&*+@{}|'],
  ['punctuation', 9, '^`~،؛؟।։'],
  ['wide', 2, '，。'],
  ['wide', 4, '、：（）「」\u3000'],
  ['wide', 6, '！？；《》【】・『』～'],
  ['wide', 8, /[０-９．／－〜〈〉〔〕％［］]/u],
  ['wide', 10, /[\uFF01-\uFF5E｡｢｣､･￥〇〒]/u],
  ['open', 1.5, '“«'],
  ['open', 3, '‘„¿¡'],
  ['open', 9, '‚‹'],
  ['close', 1.5, '”»'],
  ['close', 3, '…'],
  ['close', 7, '›'],
  ['joiner', 1.5, '’'],
  ['joiner', 3, '–—'],
  ['joiner', 5, '·\u00A0\u202F'],
  ['joiner', 8, '\u00AD‐‑―‧׳״־ـʼʻ\u2009\u200B\u200C\u200E\u200F'],
  ['joiner', 9, '´'],
  ['symbol', 3.5, '°©®€•→×£™'],
  ['symbol', 5.5, '±²³µ§¥№←↑↓●○■□★☆✓✗※ºª½≤≥▲▼►◆℃'],
  ['symbol', 8, '¢¹¼¾÷¶†‰≈≠∞√−′″⇒◇◎△▽①②③④⑤₽₩₹'],
  ['symbol', 12, '¤¦¨¬¯¸ƒˆ˜‡⌐⌠⌡₧∙ⁿ‗˘˙˛˝'],
  ['box', 2, '│█'],
  ['box', 3.5, '─├└═║━░'],
  ['box', 5, '┌┐┘┤┬┴┼╔╗╚╝▒▓╭╮╯╰┃'],
  ['box', 7, '╠╣╦╩╬▌▏▎▍▋▊▉'],
  ['box', 10, /[\u2500-\u259F]/u],
  ['emoji', 1, '\uFE0F\u200D'],
  ['emoji', 6, /[\p{Extended_Pictographic}\u20E3]/u],
  ['symbol', 9, /[\u2190-\u22FF\u2460-\u24FF\u25A0-\u28FF\u2070-\u209F\u2160-\u217F]/u],
  ['symbol', 13, /[\u02B0-\u02FF]|[^\p{L}\p{M}]/u],
]

/** Box-drawing characters by the line that leaves their left and their right edge. */
const EDGES = {
  left: ['─┐┘┤┬┴┼╮╯╖╜╢╥╨╫', '═╗╝╣╦╩╬╕╛╡╤╧╪', '━┓┛┫┳┻╋┩┯┷╇╸', '█▓▒░▀▄▌▏▎▍▋▊▉'],
  right: ['─┌└├┬┴┼╭╰╓╙╟╥╨╫', '═╔╚╠╦╩╬╒╘╞╤╧╪', '━┏┗┣┳┻╋┡┯┷╇╺', '█▓▒░▀▄▐'],
}

/** @type {(side: string[], char: string) => number} */
const edge = (side, char) => side.findIndex((chars) => chars.includes(char)) + 1

/** @type {(kind: string, ...details: number[]) => number[]} */
const entry = (kind, ...details) => [KINDS.indexOf(kind), ...details]

/** @type {(page: string, leads: [number, number][]) => Set<string>} */
function rows(page, leads) {
  const decoder = new TextDecoder(page)
  const chars = new Set()
  for (const [first, last] of leads) {
    for (let pair = first << 8; pair < (last + 1) << 8; pair++) {
      if (page !== 'euc-kr' || (pair & 0xff) > 0xa0) chars.add(decoder.decode(Uint8Array.of(pair >> 8, pair & 0xff)))
    }
  }
  return chars
}

/**
 * @param {import('./cjk.js').Cjk} cjk
 * @returns {(char: string) => number[] | undefined}
 */
function cjkEntries(cjk) {
  // The first level of a national standard is common in its language, whatever our corpus lacks.
  const jis = rows('shift_jis', [[0x88, 0x97]])
  const big5 = rows('big5', [[0xa4, 0xc5]])
  const ksc = rows('euc-kr', [[0xb0, 0xc8]])
  return (char) => {
    /** @type {(language: keyof typeof cjk, floorBits: number) => number} */
    const inLanguage = (language, floorBits) => cost(cjk[language].chars.get(char) + 2 ** -floorBits)
    if (/[\uFF66-\uFF9F]/u.test(char)) return entry('halfKana', 0, 0, inLanguage('halfWidth', 11))
    if (/[ぁ-ゖゝゞァ-ヺー-ヾ]|\u3099|\u309A/u.test(char)) return entry('kana', 0, 0, inLanguage('japanese', 16))
    if (/[가-힣]/u.test(char)) return entry('hangul', 0, 0, inLanguage('korean', ksc.has(char) ? 18 : 23))
    if (!/[\u3400-\u9FFF\uF900-\uFAFF々]/u.test(char) || !/\p{L}/u.test(char)) return undefined
    const floor = /[\u4E00-\u9FA5]/u.test(char) ? 22 : 25
    const traditional = inLanguage('traditional', big5.has(char) ? 18 : floor)
    return entry('han', inLanguage('simplified', floor), traditional, inLanguage('japanese', jis.has(char) ? 15 : floor))
  }
}

/**
 * @param {import('./alphabets.js').Alphabet[]} alphabets
 * @returns {(char: string) => number[]}
 */
function letterEntries(alphabets) {
  const names = [...alphabets.map(({ script }) => script), ...PLAIN_SCRIPTS]
  const own = names.map((name) => new RegExp(`\\p{sc=${name}}`, 'u'))
  const shared = names.map((name) => new RegExp(`\\p{scx=${name}}`, 'u'))
  /** @param {string} char */
  const scriptOf = (char) => {
    if (/[\u0300-\u036F]/u.test(char)) return 0
    const found = [own, shared].map((tests) => tests.findIndex((test) => test.test(char)))
    return found.find((index) => index >= 0) ?? names.length
  }

  const seen = new Counts()
  for (const language of cldrLanguages()) for (const char of keywords(language).join('').toLowerCase()) seen.add(char)
  const counts = Array.from({ length: names.length + 1 }, () => new Counts())
  for (const [char, count] of seen.map) if (/[\p{L}\p{M}]/u.test(char)) counts[scriptOf(char)].add(char, count)

  return (char) => {
    const kind = /[\p{Lu}\p{Lt}]/u.test(char) ? 'upper' : 'lower'
    const script = scriptOf(char)
    const letter = alphabets.at(script)?.letter(char)
    if (letter) return entry(kind, script, letter.number, eighths(letter.bits))
    if (script === names.length) return entry(kind, script, 0, eighths(15))
    const known = counts[script].total > 5000
    return entry(kind, script, 0, known ? cost(counts[script].share(char.toLowerCase()) + 2 ** -13) : eighths(7))
  }
}

/**
 * Four bytes for each character: its kind, and three details that crates/text/src/model/tables.rs names.
 * @type {(alphabets: import('./alphabets.js').Alphabet[], cjk: import('./cjk.js').Cjk) => number[][]}
 */
export function describeCharacters(alphabets, cjk) {
  const [asCjk, asLetter] = [cjkEntries(cjk), letterEntries(alphabets)]
  /** @param {string} char */
  const asSign = (char) => {
    const sign = SIGNS.find(([, , chars]) => (typeof chars === 'string' ? chars.includes(char) : chars.test(char)))
    return sign && entry(sign[0], edge(EDGES.left, char), edge(EDGES.right, char), eighths(sign[1]))
  }
  const chars = Array.from({ length: 0x1_0000 }, (_, point) => String.fromCharCode(point))
  return chars.map((char) => asCjk(char) ?? asSign(char) ?? asLetter(char))
}
