// Tells a space from the Cyrillic `а`, by the letters around it. Page 866 has that letter where page 1251
// has the no-break space, which is often made a plain one.
import { everyday, messages } from './sources.js'

/** These must agree with crates/text/src/repair/gaps.rs. Each window is so many characters before and after. */
const WINDOWS = [[1, 0], [2, 0], [3, 0], [4, 0], [6, 0], [0, 1], [0, 2], [0, 3], [0, 4], [0, 6], [1, 1], [2, 1], [1, 2], [2, 2], [3, 3]]
const SLOT_BITS = 17

/** @type {(text: string, at: number) => number[]} */
function slots(text, at) {
  return WINDOWS.map(([before, after], index) => {
    let hash = index + 1
    for (let place = at - before; place <= at + after; place++) {
      hash = Math.imul(hash ^ (text.codePointAt(place) ?? 10), 0x9e37_79b1)
    }
    return hash >>> (32 - SLOT_BITS)
  })
}

/** Logistic regression. A gap's weights add up to the odds that it is the letter, in eighths of a bit. */
export function trainGaps() {
  const lines = [...messages('ru'), ...everyday('ru')].flatMap((text) => text.split('\n'))
  const gaps = lines.flatMap((line) => {
    const flat = line.replaceAll('а', ' ').toLowerCase().replaceAll(/[a-z]/gu, 'a').replaceAll(/\d/gu, '0')
    return [...flat.matchAll(/ /gu)].map(({ index }) => ({ slots: slots(flat, index), isLetter: line[index] === 'а' }))
  })
  const weights = new Float64Array(2 ** SLOT_BITS)
  for (let round = 1; round <= 6; round++) {
    for (let step = 0; step < gaps.length; step++) {
      // A prime stride mixes the sources.
      const gap = gaps[(step * 104_729) % gaps.length]
      const odds = gap.slots.reduce((total, slot) => total + weights[slot], 0)
      const error = Number(gap.isLetter) - 1 / (1 + 2 ** -odds)
      for (const slot of gap.slots) weights[slot] += (0.25 * error) / round
    }
  }
  return Int8Array.from(weights, (weight) => Math.max(-127, Math.min(127, Math.round(8 * weight))))
}
