import assert from 'node:assert/strict'
import { existsSync, mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { startRemoteHost } from './support/remote-host.js'
import { devices } from './support/stand-in.js'

const PASSWORD = 'correct 马 horse'
const locked = { device: { password: PASSWORD } }
const terminalCalls = (standIn) => standIn.calls().filter(({ argv }) => argv.includes('term') && !argv.includes('--help'))

test('workspace-write asks once for each agent and device, and says so', async (t) => {
  const { host, uuyc } = await startRemoteHost(t, { mode: 'workspace-write', answer: 'allowed-once' })
  const results = await Promise.all([uuyc('exec', { target: '书房', command: '6 * 7' }), uuyc('exec', { command: '6 * 7' })])
  assert.deepEqual(results.map(({ value }) => value.stdout), ['42\n', '42\n'])
  assert.equal(host.asked.length, 1)
  assert.match(host.asked[0], new RegExp(`书房台式机 \\(${devices.desktop.id}\\).*asked once.*6 \\* 7`))
  await uuyc('disconnect', { target: 'build' })
  await uuyc('disconnect', {}, { agent: host.newAgent() })
  assert.equal(host.asked.length, 3)
})

test('read-only asks every time, even for a trusted device; listing never asks', async (t) => {
  const { host, uuyc } = await startRemoteHost(t, { mode: 'read-only', answer: 'allowed-once', config: { trustedDevices: [devices.desktop.id] } })
  for (const action of ['connect', 'disconnect', 'list_devices', 'list_sessions']) assert.equal((await uuyc(action)).value.ok, true)
  assert.equal(host.asked.length, 2)
})

test('no answer means no, and the refusal names trustedDevices', async (t) => {
  const { host, standIn, uuyc } = await startRemoteHost(t, { mode: 'workspace-write' })
  assert.match((await uuyc('exec', { command: '1' })).text, /^Error: .*nobody could be asked.*trustedDevices: \[aeawk3m7q2x5b4cd]/)
  host.answer = 'rejected'
  assert.match((await uuyc('open_session')).text, /^Error: .*rejected/)
  assert.deepEqual(terminalCalls(standIn), [])
})

test('trust goes by id, or by a whole name that only one device has', async (t) => {
  const twin = { ...devices.mac, name: devices.desktop.name }
  const config = { trustedDevices: [devices.desktop.name, 'build-server', 'Old'] }
  const { uuyc } = await startRemoteHost(t, { mode: 'workspace-write', config, standIn: { devices: [devices.desktop, devices.server, devices.laptop, twin] } })
  const refused = async ({ id }) => (await uuyc('disconnect', { target: id })).isError
  assert.deepEqual([await refused(devices.desktop), await refused(devices.server), await refused(devices.laptop)], [true, false, true])
})

test('a trustedDevices entry that trusts nothing is named, with the line that would work', async (t) => {
  const { uuyc } = await startRemoteHost(t, { mode: 'workspace-write', config: { trustedDevices: ['书房', 'Build-Server'] } })
  const { text } = await uuyc('disconnect')
  assert.match(text, new RegExp(`entry "书房" is no device's whole name or id.*trustedDevices: \\[${devices.desktop.id}, ${devices.server.id}]`))
  assert.doesNotMatch(text, /Build-Server/)
})

test("a session is its agent's alone", async (t) => {
  const { host, uuyc } = await startRemoteHost(t)
  const { session_id } = (await uuyc('open_session')).value
  const agent = host.newAgent()
  assert.match((await uuyc('run_in_session', { session_id, command: '1' }, { agent })).text, /invalid session_id/)
  assert.match((await uuyc('kill_session', { session_id }, { agent })).text, /invalid session_id/)
  assert.match((await uuyc('run_in_session', { session_id, command: '1', target: 'build' })).text, /the session is on 书房台式机/)
  assert.equal((await uuyc('run_in_session', { session_id, command: '1', target: null })).value.stdout, '1\n')
})

for (const dialect of ['A', 'B']) {
  test(`${dialect}: the device's own credential answers the prompt, and shows up nowhere`, async (t) => {
    const config = { devicePasswordEnv: { 书房台式机: 'STUDY_PASSWORD' }, password: 'last resort' }
    const credentials = { STUDY_PASSWORD: `${PASSWORD}\r\n`, UUYC_PASSWORD: 'for the others' }
    process.env.STUDY_PASSWORD = PASSWORD
    t.after(() => delete process.env.STUDY_PASSWORD)
    const { standIn, uuyc } = await startRemoteHost(t, { config, credentials, standIn: { dialect, ...locked } })
    const results = [await uuyc('list_sessions'), await uuyc('exec', { command: '"in"' })]
    assert.deepEqual([results[0].value.ok, results[1].value.stdout], [true, 'in\n'])
    assert.doesNotMatch(JSON.stringify([results, standIn.calls(), standIn.typed()]), /horse|STUDY_PASSWORD/)
  })

  test(`${dialect}: a refused password is not tried again, but a corrected one is`, async (t) => {
    const credentials = { UUYC_PASSWORD: 'wrong' }
    const { standIn, uuyc } = await startRemoteHost(t, { credentials, standIn: { dialect, ...locked } })
    for (const [action, args] of [['list_sessions'], ['exec', { command: '1' }], ['list_sessions']]) {
      assert.equal((await uuyc(action, args)).value.locked, true)
    }
    assert.equal(standIn.passwords().length, 1)
    credentials.UUYC_PASSWORD = PASSWORD
    assert.equal((await uuyc('list_sessions')).value.ok, true)
  })
}

test('listing sends no password to a device that the gate has not let through', async (t) => {
  const { standIn, uuyc } = await startRemoteHost(t, { mode: 'workspace-write', config: { password: PASSWORD }, standIn: locked })
  assert.equal((await uuyc('list_sessions')).value.locked, true)
  assert.deepEqual(standIn.passwords(), [])
})

test('uploading from outside the workspace asks every time', async (t) => {
  const { host, uuyc } = await startRemoteHost(t, { mode: 'workspace-write', answer: 'allowed-once', config: { trustedDevices: ['书房台式机'] } })
  for (const folder of [host.workspace, host.outside]) writeFileSync(join(folder, 'file'), 'text')
  for (const local_path of ['file', '../file', '../file']) {
    assert.equal((await uuyc('upload', { local_path, remote_path: 'copy', overwrite: 'true' })).value.ok, true)
  }
  assert.deepEqual(host.asked.map((reason) => reason.includes('outside the workspace')), [true, true])
})

test('a download obeys the local sandbox', async (t) => {
  const { host, standIn, uuyc } = await startRemoteHost(t, { mode: 'workspace-write', answer: 'allowed-once' })
  mkdirSync(join(host.outside, 'workspace-twin'))
  for (const [local_path, agent] of [['../escaped', host.agent], ['../workspace-twin/escaped', host.agent], ['inside', host.newAgent('read-only')]]) {
    assert.match((await uuyc('download', { local_path, remote_path: 'file' }, { agent })).text, /\[sandbox: file access denied under/)
    assert.ok(!existsSync(join(host.workspace, local_path)))
  }
  assert.deepEqual([host.asked, terminalCalls(standIn)], [[], []])
})
