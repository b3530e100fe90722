// How common each Chinese, Japanese and Korean character is, and which pairs belong together.
import { Converter } from 'opencc-js'
import { Counts } from './counts.js'
import { chineseWords, everyday, messages, names } from './sources.js'

const RUN = /[\p{sc=Han}\p{sc=Hangul}\p{sc=Hiragana}\p{sc=Katakana}ーｰﾞﾟ]+/gu

/** Surname lists have no frequencies, and these few cover most Koreans. */
const KOREAN_SURNAMES = '김김김김김김김김이이이이이이박박박최최정정강조윤장임한오서신권황안송'

/** @typedef {[text: string, weight: number][]} Corpus */

/** @type {(texts: string[]) => Corpus} */
const evenly = (texts) => texts.map((text) => [text, 1])

/** @type {(language: string, family?: string[]) => Corpus} */
function people(language, family = names(language).family) {
  const { given } = names(language)
  const length = 8 * Math.max(given.length, family.length)
  // A prime stride pairs each surname with many given names.
  return evenly(Array.from({ length }, (_, at) => family[at % family.length] + given[(at * 7919) % given.length]))
}

/** @param {string} text */
function halfWidth(text) {
  const narrow = Array.from({ length: 0x3a }, (_, at) => String.fromCodePoint(0xff66 + at))
  const wide = narrow.map((char) => char.normalize('NFKC'))
  return [...text.normalize('NFD')].map((char) => narrow[wide.indexOf(char)] ?? ' ').join('')
}

/**
 * Mixes corpora, each by its share, whatever its size.
 * @param {[share: number, corpus: Corpus][]} parts
 */
function mix(parts) {
  const [chars, pairs] = [new Counts(), new Counts()]
  for (const [share, corpus] of parts) {
    const runs = corpus.flatMap(([text, weight]) => (text.match(RUN) ?? []).map((run) => ({ run, weight })))
    const size = runs.reduce((total, { run, weight }) => total + run.length * weight, 0)
    for (const { run, weight } of runs) {
      const letters = [...run]
      for (const [at, char] of letters.entries()) {
        chars.add(char, (share * weight) / size)
        if (at > 0) pairs.add(letters[at - 1] + char, (share * weight) / size)
      }
    }
  }
  return { chars, pairs }
}

export function trainCjk() {
  const words = chineseWords()
  /** @type {Corpus} */
  const dictionary = words.map(({ word, count }) => [word, count])
  // The root keeps a few famous people from outweighing all other names.
  /** @type {Corpus} */
  const dictionaryNames = words.filter(({ isName }) => isName).map(({ word, count }) => [word, Math.sqrt(count)])
  const convert = Converter({ from: 'cn', to: 'tw' })
  /** @type {(corpus: Corpus) => Corpus} */
  const traditional = (corpus) => corpus.map(([text, weight]) => [convert(text), weight])
  /** @type {(language: string, adapt: (corpus: Corpus) => Corpus) => ReturnType<typeof mix>} */
  const chinese = (language, adapt) =>
    mix([
      [0.5, adapt(dictionary)],
      [0.26, evenly(messages(language))],
      [0.06, evenly(everyday(language))],
      [0.12, adapt(dictionaryNames)],
      [0.06, adapt(people('zh'))],
    ])

  const japanese = [...messages('ja'), ...everyday('ja')]
  return {
    simplified: chinese('zh', (corpus) => corpus),
    traditional: chinese('zh-Hant', traditional),
    japanese: mix([
      [0.45, evenly(messages('ja'))],
      [0.4, evenly(everyday('ja'))],
      [0.08, people('ja')],
      // The corpus is small, and Japanese shares its rarer characters with Chinese.
      [0.07, traditional(dictionary).flatMap(([text, weight]) => (text.length === 1 ? [[text, weight]] : []))],
    ]),
    korean: mix([
      [0.5, evenly(messages('ko'))],
      [0.36, evenly(everyday('ko'))],
      [0.1, people('ko', [...KOREAN_SURNAMES])],
      [0.04, people('ko')],
    ]),
    halfWidth: mix([[1, evenly(japanese.map(halfWidth))]]),
  }
}

/** @typedef {ReturnType<typeof trainCjk>} Cjk */

/** Must agree with `pair_bonus` in crates/text/src/model/tables.rs. */
const [BUCKETS, SLOTS, BITS_PER_STEP] = [20_480, 4, 1.5]

/**
 * A hash table of the pairs that save the most bits. A slot has 13 bits of the hash, then 3 of the saving.
 * @param {Cjk} cjk
 */
export function pairTable(cjk) {
  const candidates = Object.entries(cjk).flatMap(([language, { chars, pairs }]) =>
    [...pairs.map].map(([pair, share]) => {
      const bits = Math.log2((0.7 * share) / (chars.get(pair[0]) * chars.get(pair[1])) + 0.4)
      const step = Math.min(7, Math.round(bits / BITS_PER_STEP))
      return { pair, step, worth: share * (bits + 1) * (language === 'simplified' ? 3 : 1) }
    }),
  )
  const table = new Uint16Array(BUCKETS * SLOTS)
  const useful = candidates.filter(({ pair, step }) => pair.length === 2 && step >= 0)
  for (const { pair, step } of useful.toSorted((a, b) => b.worth - a.worth)) {
    const key = BigInt(pair.charCodeAt(0) * 0x1_0000 + pair.charCodeAt(1))
    const hash = BigInt.asUintN(64, key * 0x9e37_79b9_7f4a_7c15n)
    const start = Number(((hash >> 32n) * BigInt(BUCKETS)) >> 32n) * SLOTS
    const mark = Number((hash >> 24n) & 0x1fffn) || 1
    const bucket = table.subarray(start, start + SLOTS)
    const free = bucket.indexOf(0)
    if (free >= 0 && !bucket.some((slot) => slot >> 3 === mark)) bucket[free] = (mark << 3) | step
  }
  return table
}
