// memory.js run|jobs|bash|alone|discard FILE: prints the most bytes added by printing a file ten times, live and resident.
// It has a process of its own, since freed memory stays resident.

import { startHost } from '../../__test__/support/host.js'
import { callsTo } from './calls.js'

const [way, file] = process.argv.slice(2)
const host = await startHost({ builtIn: true, config: way === 'alone' ? null : {} })
const calls = callsTo(host)

async function jobs(files) {
  const one = async (path) => {
    const { job_id } = await calls.call('encoding_run', { command: `cat ${path}`, run_in_background: true })
    return (await calls.call('job_output', { job_id, wait: true, timeout_ms: 600_000 })).job
  }
  const ended = await Promise.all(files.map(one))
  return { exitCode: Number(ended.some(({ detail }) => detail !== 'exit code: 0')) }
}
const act = way === 'jobs' ? jobs : (files) => calls[way === 'alone' ? 'bash' : way](`cat ${files.join(' ')}`)

function sample() {
  // The second collection waits for the buffers that the first has freed.
  globalThis.gc()
  globalThis.gc()
  const { heapUsed, external, rss } = process.memoryUsage()
  return [heapUsed + external, rss]
}

await act(['/dev/null'])
const samples = [sample()]
const watch = setInterval(() => samples.push(sample()), 50)
const result = await act(Array(10).fill(file))
clearInterval(watch)
samples.push(sample())
// Read only now, so that the result is live in the last sample.
if (result.exitCode !== 0) throw new Error(`${way} failed`)
console.log(JSON.stringify(samples[0].map((before, at) => Math.max(...samples.map((each) => each[at])) - before)))
await host.close()
