// Background work and input on a device, through dsh's own job tools.
import assert from 'node:assert/strict'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { after, before, test } from 'node:test'
import { startHost } from './support/host.js'
import { noise } from './support/remote-files.js'
import { installHelper, native } from './support/remote.js'
import { createStandIn, until } from './support/stand-in.js'

let standIn, host, config
const onDevice = (name) => join(standIn.deviceDir(), name)
const waitFor = (name) => `while (!(Test-Path ${name})) { sleep -Milliseconds 50 }`

async function uuyc(action, args, options) {
  const { value, text } = await host.call('uuyc_terminal', { action, target: standIn.device.id, ...args }, options)
  return { ...value, text }
}

/** All that a job says until it matches `pattern`. */
async function outputUntil(job_id, pattern) {
  let text = ''
  await until(async () => pattern.test((text += `${(await host.call('job_output', { job_id })).text}\n`))).catch(() => assert.match(text, pattern))
  return text
}

before(async () => {
  standIn = await createStandIn()
  installHelper(standIn)
  config = { cliPath: standIn.cliPath }
  host = await startHost({ config, builtIn: true, mode: 'workspace-write', answer: 'allowed-once' })
})
after(() => host.close().finally(standIn.dispose))

test('a background job is announced, gives its output as it comes, and ends with its code', async () => {
  const { job_id, text } = await uuyc('exec', { command: `'第一'; ${waitFor('go')}; '第二'; exit 3`, run_in_background: true })
  assert.match(text, /^started background job \S+\n\[remote_job \w+: it outlives dsh/)
  assert.match(host.asked[0], /will keep running there even after this agent and dsh have ended/)
  await outputUntil(job_id, /第一/)
  writeFileSync(onDevice('go'), '')
  const rest = await outputUntil(job_id, /exit code: 3/)
  assert.match(rest, /第二/)
  assert.doesNotMatch(rest, /第一/)
})

test('stdin reaches a command, in the encoding that is named', async () => {
  const command = native("process.stdin.on('data', (bytes) => process.stdout.write(bytes.toString('hex')))")
  assert.match((await uuyc('exec', { command, stdin: '中文', encoding: 'gbk' })).stdout, /^d6d0cec4\n?$/)
  assert.match((await uuyc('exec', { command, stdin: '😀', encoding: 'cp1252' })).text, /invalid stdin: .*U\+1F600/)
})

test('an interactive job takes winshell_input until it is closed', async () => {
  const command = native("process.stdin.on('data', (text) => console.log(`got ${text}`)).on('end', () => console.log('end'))")
  const { job_id } = await uuyc('exec', { command, stdin: 'first', run_in_background: true, interactive: true })
  await outputUntil(job_id, /got first/)
  assert.ok(!(await host.call('winshell_input', { job_id, text: 'second', close: true })).isError)
  assert.match(await outputUntil(job_id, /exit code: 0/), /got second[^]*end/)
})

test('a job outlives the plugin, and is found, read from its start and killed by the next', async () => {
  const command = `'begun'; ${waitFor('later')}; 'still here'; ${waitFor('never')}`
  const { job_id: first, remote_job } = await uuyc('exec', { command, run_in_background: true })
  await outputUntil(first, /begun/)
  await host.unload()
  writeFileSync(onDevice('later'), '')
  await host.load(config)

  const listed = async () => (await uuyc('list_jobs')).jobs.find((job) => job.remote_job === remote_job)
  const asked = host.asked.length
  const { startedAt, ...job } = await listed()
  assert.deepEqual([job, host.asked.length], [{ remote_job, command, state: 'running', exitCode: null }, asked + 1])
  assert.ok(Date.parse(startedAt) > 0)
  const { job_id } = await uuyc('attach_job', { remote_job })
  await outputUntil(job_id, /begun[^]*still here/)
  await host.call('job_kill', { job_id })
  await until(async () => (await listed()).state === 'stopped')
  assert.match((await uuyc('attach_job', { remote_job: '../other' })).text, /has no job/)
})

test('every action that reads the device passes the gate', async () => {
  const agent = host.newAgent('read-only')
  host.answer = 'rejected'
  for (const [action, args] of [['list_jobs'], ['attach_job', { remote_job: 'abcdefgh' }], ['read_file', { remote_path: 'go' }], ['edit_file', { remote_path: 'go', old_string: 'a', new_string: 'b' }]]) {
    assert.match((await uuyc(action, args, { agent })).text, /rejected/)
  }
  host.answer = 'allowed-once'
})

test('a transfer in the background shows its progress, and then its result', async () => {
  const bytes = noise(40_000)
  writeFileSync(join(host.workspace, 'slow.bin'), bytes)
  await standIn.set({ link: { inputBytesPerSecond: 3000 } })
  const { job_id } = await uuyc('upload', { local_path: 'slow.bin', remote_path: 'slow.bin', run_in_background: true })
  await outputUntil(job_id, /of 39.06 KiB \([1-9]\d?%\)/)
  await standIn.set({ link: { inputBytesPerSecond: 64_000 } })
  await outputUntil(job_id, /completed.*Uploaded 40000 bytes/)
  assert.ok(readFileSync(onDevice('slow.bin')).equals(bytes))
})
