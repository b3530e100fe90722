// Times uuyc_terminal through dsh's registry on simulated links, beside baseline.js.
//
//   npm run bench -- remote [--json] [--only B,A,baseline,slow] [--soak COMMANDS]
//
// Every output is compared with what the command wrote. A rate is bytes over the whole call.
import assert from 'node:assert/strict'
import { readFileSync, writeFileSync } from 'node:fs'
import { cpus } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { parseArgs } from 'node:util'
import { deflateRawSync } from 'node:zlib'
import { startRemote } from '../../__test__/support/remote.js'
import { createStandIn, links } from '../../__test__/support/stand-in.js'
import { baselineExec } from './baseline.js'
import { buildLog, randomBytes } from './inputs.js'
import { measureResilience } from './resilience.js'
import { soak } from './soak.js'
import { median, seconds } from './timing.js'

const KB = 1024
const STAGGER_MS = 20_000
const NO_HURRY_MS = 900_000
const FILES = {
  'random.txt': `${randomBytes(36 * KB).toString('base64')}\n`,
  'build.log': buildLog(1024 * KB),
}

const WORK = {
  first: { title: 'first exec ever, with the install', unit: 's', target: 18 },
  known: { title: 'first exec on a known device', unit: 's', target: 7 },
  drop: { title: 'result after a drop', unit: 's', target: 7 },
  exec: { title: 'exec, back to back', unit: 's', target: 0.5 },
  session: { title: 'run_in_session', unit: 's', target: 0.4 },
  line: { title: "a job's line reaches job_output", unit: 's', target: 1 },
  stop: { title: 'a stop, during an upload', unit: 's', target: 1 },
  beside: { title: 'exec, during a download', unit: 's', target: 1.5 },
  random: { title: '48 KB of random base64', unit: 'KB/s', target: 25 },
  log: { title: '1 MB build log', unit: 'KB/s', target: 100 },
  torn: { title: '48 KB, 30% of frames torn', unit: 'KB/s', target: 10 },
  upload: { title: 'upload, incompressible', unit: '% of input rate', target: 65 },
}

const RUNS = {
  B: () => measureProduct({ dialect: 'B', link: 'reference', repeats: 9, uploadSize: 32 * KB }),
  A: () => measureProduct({ dialect: 'A', link: 'reference', repeats: 9, uploadSize: 32 * KB }),
  baseline: measureBaseline,
  slow: () => measureProduct({ dialect: 'B', link: 'slow', repeats: 1, uploadSize: 8 * KB }),
}

const medianSeconds = (repeats, work) => median(repeats, (round) => seconds(() => work(round)))

/** `run` takes a command and gives its stdout. */
function timeSmallCommand(run, repeats) {
  return medianSeconds(repeats, async (round) => assert.equal(await run(`${round} + 40`), `${round + 40}\n`))
}

async function measureOutput(standIn, run, repeats) {
  async function rate(file, times) {
    writeFileSync(join(standIn.deviceDir(), file), FILES[file])
    const fetch = async () => assert.ok((await run(`Get-Content -Encoding UTF8 ${file}`)) === FILES[file], `${file} differs`)
    return Buffer.byteLength(FILES[file]) / KB / (await medianSeconds(times, fetch))
  }
  const random = await rate('random.txt', repeats)
  const log = await rate('build.log', 1)
  await standIn.set({ faults: { tornFrames: 0.3 } })
  const torn = await rate('random.txt', repeats)
  await standIn.set({ faults: { tornFrames: 0 } })
  return { random, log, torn }
}

async function measureProduct({ dialect, link, repeats, uploadSize }) {
  const remote = await startRemote({ dialect, link, isNew: true, config: { execTimeoutMs: NO_HURRY_MS } })
  const { standIn, host } = remote
  async function call(action, args) {
    const { value, text } = await host.call('uuyc_terminal', { action, target: standIn.device.id, ...args })
    assert.ok(value?.ok, text)
    return value
  }
  async function upload(name, size) {
    const bytes = randomBytes(size, name)
    writeFileSync(join(host.workspace, name), bytes)
    await call('upload', { local_path: name, remote_path: name })
    assert.ok(readFileSync(join(standIn.deviceDir(), name)).equals(bytes), `${name} differs`)
  }
  try {
    const run = async (command) => (await call('exec', { command })).stdout
    const first = await timeSmallCommand(run, 1)
    const exec = await timeSmallCommand(run, repeats)
    const { session_id } = await call('open_session')
    const inSession = async (command) => (await call('run_in_session', { session_id, command })).stdout
    const session = await timeSmallCommand(inSession, repeats)
    const output = await measureOutput(standIn, run, Math.min(repeats, 5))
    // The first transfer also sends the code that receives it.
    await upload('first.bin', 1)
    const uploaded = (100 * uploadSize) / (await seconds(() => upload('timed.bin', uploadSize))) / links[link].inputBytesPerSecond
    return { first, exec, session, ...output, upload: uploaded, ...(link === 'reference' && (await measureResilience(remote))) }
  } finally {
    await remote.close()
  }
}

async function measureBaseline() {
  const standIn = await createStandIn({ dialect: 'A', link: 'reference' })
  const run = (command) => baselineExec(standIn, command)
  try {
    const first = await timeSmallCommand(run, 1)
    return { first, known: first, exec: await timeSmallCommand(run, 3), ...(await measureOutput(standIn, run, 3)) }
  } finally {
    await standIn.dispose()
  }
}

function tableRow([key, { title, unit, target }], results) {
  const lowerIsBetter = unit === 's'
  const advantage = (ours, other) => (lowerIsBetter ? other / ours : ours / other)
  const [ours, baseline] = [(results.B ?? results.A)?.[key], results.baseline?.[key]]
  const figures = Object.entries(results).map(([run, result]) => {
    const isMiss = ['A', 'B'].includes(run) && advantage(result[key], target) < 1
    return key in result ? `${result[key].toFixed(lowerIsBetter ? 2 : 1)}${isMiss ? ' (missed)' : ''}` : ''
  })
  const ratio = ours && baseline ? `${advantage(ours, baseline).toFixed(1)}×` : ''
  return [`${title} (${unit})`, `${lowerIsBetter ? '≤' : '≥'} ${target}`, ...figures, ratio]
}

function printTable(results) {
  const titles = { B: 'Dialect B', A: 'Dialect A', baseline: 'Baseline', slow: 'B, 10× slower link' }
  const head = ['Work', 'Target', ...Object.keys(results).map((run) => titles[run]), 'Over baseline']
  const body = Object.entries(WORK).map((work) => tableRow(work, results))
  const widths = head.map((_, column) => Math.max(...[head, ...body].map((row) => row[column].length)))
  for (const row of [head, widths.map((width) => '-'.repeat(width)), ...body]) {
    console.log(`| ${row.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |`)
  }
}

const options = { json: { type: 'boolean' }, soak: { type: 'string' }, only: { type: 'string', default: Object.keys(RUNS).join() } }
const { values } = parseArgs({ options })
if (values.soak) {
  console.table(await soak(Number(values.soak)))
  process.exit()
}
const chosen = values.only.split(',')
assert.ok(chosen.every((run) => run in RUNS), `--only takes any of ${Object.keys(RUNS)}`)

// The runs mostly wait for their links, so they overlap. Their starts don't, since those need the CPU.
const measure = async (run, index) => [run, await sleep(index * STAGGER_MS).then(RUNS[run])]
console.error('Measuring: a full run takes about six minutes.')
const results = Object.fromEntries(await Promise.all(chosen.map(measure)))
const machine = `${cpus().length} × ${cpus()[0].model}`
const logCompression = Buffer.byteLength(FILES['build.log']) / deflateRawSync(FILES['build.log']).length
if (values.json) {
  console.log(JSON.stringify({ simulated: true, machine, links, logCompression, work: WORK, results }, null, 2))
} else {
  printTable(results)
  console.log(`\nSimulated, on ${machine}. The log is generated, and deflates ${logCompression.toFixed(1)} to 1.`)
}
