// Timing, for work that must be compared within one run.

/** @param {number[]} values */
export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1]

/**
 * The median milliseconds of each contestant. They take turns, so that load hits them alike.
 * @param {number} rounds after a tenth as many to warm up
 * @param {...() => unknown} contestants
 */
export async function race(rounds, ...contestants) {
  const times = contestants.map(() => /** @type {number[]} */ ([]))
  for (let round = -Math.ceil(rounds / 10); round < rounds; round++) {
    const order = [...contestants.keys()]
    for (const index of round % 2 ? order.toReversed() : order) {
      const start = performance.now()
      const result = await contestants[index]()
      if (round >= 0) times[index].push(performance.now() - start)
      // Work that goes on after a result must not slow the next contestant.
      await /** @type {any} */ (result)?.afterwards?.()
    }
  }
  return times.map(median)
}

/**
 * The longest wait of a 1 ms timer while `work` runs, in milliseconds: the median of five runs.
 * @param {() => Promise<unknown>} work
 */
export async function longestStall(work) {
  const stalls = []
  for (let run = 0; run < 5; run++) {
    globalThis.gc?.()
    let longest = 0
    let last = performance.now()
    const tick = () => {
      longest = Math.max(longest, performance.now() - last)
      last = performance.now()
    }
    const timer = setInterval(tick, 1)
    await work()
    tick()
    clearInterval(timer)
    stalls.push(longest)
  }
  return median(stalls)
}

/** @param {number} value */
export const ms = (value) => `${Number(value.toPrecision(3))} ms`

/** @param {(string | number)[][]} rows the first is the heading */
export function printTable([heading, ...rows]) {
  for (const row of [heading, heading.map(() => '---'), ...rows]) console.log(`| ${row.join(' | ')} |`)
  console.log()
}
