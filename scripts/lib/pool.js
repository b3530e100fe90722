// Runs test suites side by side. Many spend much of their time waiting for a link or a timer.

import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync } from 'node:fs'
import { availableParallelism, cpus, tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { Failure, root } from './run.js'

const HANG_MS = 1_200_000
/** Another suite starts while the processors have this share of their time to spare. */
const SPARE_SHARE = 0.5
const SPARE_SAMPLE_MS = 3000

/**
 * @typedef {import('node:child_process').StdioOptions} Stdio
 *
 * @typedef {object} Suite
 * @property {string} name
 * @property {(stdio: Stdio) => Promise<boolean>} run tells whether it passed
 * @property {boolean} [alone] if it changes what other suites read
 *
 * @typedef {{ suite: Suite, passed: boolean, seconds: number, note?: string }} Verdict
 */

/**
 * Runs a program, and tells whether it succeeded. One that hangs is ended.
 * @param {string[]} argv
 * @param {NodeJS.ProcessEnv} env adds to this process's
 * @param {Stdio} stdio
 */
export async function succeeds([program, ...args], env, stdio) {
  const child = spawn(program, args, { cwd: root, env: { ...process.env, ...env }, stdio, timeout: HANG_MS })
  const [code] = await once(child, 'exit')
  if (child.killed) console.error(`${args.at(-1)} was ended after ${HANG_MS / 60_000} minutes.`)
  return code === 0
}

/**
 * Runs them all, prints each one's time, and fails if one did.
 *
 * A suite that fails in company gets a run to itself, since the load that we made is no fault of its
 * own. That run decides, and the table says that it was needed.
 * @param {Suite[]} suites in the order in which to start them
 */
export async function runSuites(suites) {
  const start = Date.now()
  const company = suites.filter(({ alone }) => !alone)
  const together = company.length > 1 ? company : []
  const verdicts = await sideBySide(together)
  for (const [index, { suite, passed }] of verdicts.entries()) {
    if (!passed) verdicts[index] = { ...(await timed(suite, 'inherit')), note: 'run again alone, having failed beside others' }
  }
  for (const suite of suites) if (!together.includes(suite)) verdicts.push(await timed(suite, 'inherit'))

  console.log()
  for (const { suite, passed, seconds, note } of verdicts.toSorted((a, b) => b.seconds - a.seconds)) {
    console.log(`${seconds.toFixed(1).padStart(7)} s  ${passed ? 'ok    ' : 'FAILED'}  ${suite.name}${note ? `  (${note})` : ''}`)
  }
  console.log(`${((Date.now() - start) / 1000).toFixed(1).padStart(7)} s  in all`)
  const failed = verdicts.filter(({ passed }) => !passed).map(({ suite }) => suite.name)
  if (failed.length > 0) throw new Failure(`tests failed in ${failed.join(', ')}`)
}

/** @param {Suite[]} suites */
async function sideBySide(suites) {
  const least = Math.min(availableParallelism(), 4)
  const most = least * 2
  /** @type {Set<Promise<unknown>>} */
  const running = new Set()
  const verdicts = []
  for (const suite of suites) {
    while (running.size >= least) {
      const spare = await Promise.race([spareShare(), ...running])
      if (typeof spare === 'number' && spare >= SPARE_SHARE && running.size < most) break
    }
    const verdict = withOutputHeld(suite)
    const ended = verdict.finally(() => running.delete(ended))
    running.add(ended)
    verdicts.push(verdict)
  }
  return Promise.all(verdicts)
}

/** The share of the processors' time that goes unused over the next moment, or to work of low priority. */
async function spareShare() {
  const read = () => cpus().map(({ times }) => times)
  const sum = (/** @type {ReturnType<typeof read>} */ times, /** @type {(keyof (typeof times)[0])[]} */ kinds) =>
    times.reduce((total, each) => kinds.reduce((subtotal, kind) => subtotal + each[kind], total), 0)
  const before = read()
  await sleep(SPARE_SAMPLE_MS)
  const after = read()
  const spare = sum(after, ['idle', 'nice']) - sum(before, ['idle', 'nice'])
  return spare / (spare + sum(after, ['user', 'sys']) - sum(before, ['user', 'sys']))
}

/**
 * Prints a suite's output in one piece. It goes through a file, which no process that is left behind can hold open.
 * @param {Suite} suite
 */
async function withOutputHeld(suite) {
  const folder = mkdtempSync(join(tmpdir(), 'winshell-output-'))
  const file = join(folder, 'output')
  const output = openSync(file, 'a')
  try {
    return await timed(suite, ['ignore', output, output])
  } finally {
    closeSync(output)
    console.log(`\n# ${suite.name}\n${readFileSync(file, 'utf8')}`)
    rmSync(folder, { recursive: true })
  }
}

/**
 * @param {Suite} suite
 * @param {Stdio} stdio
 * @returns {Promise<Verdict>}
 */
async function timed(suite, stdio) {
  if (stdio === 'inherit') console.log(`\n# ${suite.name}`)
  const start = Date.now()
  const passed = await suite.run(stdio)
  return { suite, passed, seconds: (Date.now() - start) / 1000 }
}
