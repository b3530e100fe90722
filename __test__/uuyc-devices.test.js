import assert from 'node:assert/strict'
import { test } from 'node:test'
import { startHost } from './support/host.js'
import { startRemoteHost } from './support/remote-host.js'
import { devices } from './support/stand-in.js'

const callsOf = (standIn, word) => standIn.calls().filter(({ argv }) => argv.includes(word))

for (const dialect of ['A', 'B', 'M']) {
  test(`${dialect}: lists, connects and disconnects`, async (t) => {
    const { standIn, uuyc } = await startRemoteHost(t, { standIn: { dialect } })
    const { value, text } = await uuyc('list_devices')
    assert.deepEqual(value.devices[0], { deviceId: devices.desktop.id, deviceName: '书房台式机', isOnline: true, platform: 1 })
    assert.match(text, /- Old Laptop \(\w+\) \[offline\]\n- MacBook \(\w+\) \[online, (macOS|not Windows)\]/)
    const connected = (await uuyc('connect', { target: ' build-SERVER ' })).value
    assert.deepEqual([connected.connected, connected.device.deviceId], [true, devices.server.id])
    assert.equal(callsOf(standIn, 'list').length, 1, 'the list is cached')
    assert.equal((await uuyc('disconnect', { target: 'build' })).value.ok, true)
    assert.ok(callsOf(standIn, 'disconnect')[0].argv.includes(devices.server.id))
  })

  for (const client of ['down', 'signedOut']) {
    test(`${dialect}: a client that is ${client} is not "not installed", nor "no devices"`, async (t) => {
      const { uuyc } = await startRemoteHost(t, { standIn: { dialect, client } })
      assert.match((await uuyc('list_devices')).text, /^Error: UU Remote is installed, but it is not running or is signed out/)
    })
  }

  test(`${dialect}: a failure that exits 0 is a failure`, async (t) => {
    const { standIn, uuyc } = await startRemoteHost(t, { standIn: { dialect, faults: { errorsExitZero: true } } })
    await standIn.fail({ text: 'Error: 未知故障' }, { command: 'device' })
    assert.match((await uuyc('list_devices')).text, /^Error: uuyc-cli failed.*未知故障/)
  })
}

test('a target that is ambiguous, unknown or blank gets the candidates, and nothing is done', async (t) => {
  const twins = [devices.desktop, { ...devices.server, name: devices.desktop.name }]
  const { standIn, uuyc } = await startRemoteHost(t, { standIn: { devices: twins } })
  const both = new RegExp(`${devices.desktop.id}.*${devices.server.id}`)
  assert.match((await uuyc('disconnect')).text, both)
  assert.match((await uuyc('disconnect', { target: 'nowhere' })).text, both)
  assert.match((await uuyc('disconnect', { target: ' ' })).text, /invalid target: expected a device/)
  assert.deepEqual(callsOf(standIn, 'disconnect'), [])
  assert.equal((await uuyc('disconnect', { target: devices.server.id.toUpperCase() })).value.ok, true)
})

test('a device without a usable terminal is refused before the user is asked', async (t) => {
  const { host, uuyc } = await startRemoteHost(t, { mode: 'read-only' })
  const { value } = await uuyc('exec', { target: 'laptop', command: '1' })
  assert.deepEqual([value.ok, value.stdout, value.exitCode, value.timedOut], [false, '', null, false])
  assert.match(value.message, /offline/)
  assert.deepEqual(host.asked, [])
})

test('on a macOS controller, terminal actions say why they cannot work', async (t) => {
  const { uuyc } = await startRemoteHost(t, { standIn: { dialect: 'M' } })
  for (const [action, args] of [['exec', { command: '1' }], ['open_session'], ['list_sessions']]) {
    assert.match((await uuyc(action, args)).text, /On macOS/)
  }
})

test('a device whose id has changed is found by the next call', async (t) => {
  const { standIn, uuyc } = await startRemoteHost(t)
  await uuyc('list_devices')
  await standIn.set({ device: { id: 'aeawnewid0000000' } })
  assert.equal((await uuyc('list_sessions')).value.ok, false)
  assert.equal((await uuyc('list_sessions')).value.ok, true)
})

test('a wrong cliPath is an error, not a search', async () => {
  await using host = await startHost({ config: { cliPath: 'no/such/uuyc-cli' } })
  assert.match((await host.call('uuyc_terminal', { action: 'list_devices' })).text, /cliPath does not name uuyc-cli/)
})

test('a CLI that never answers is given up on', async (t) => {
  const { uuyc } = await startRemoteHost(t, { config: { controlTimeoutMs: 2000 }, standIn: { faults: { controlDelayMs: 600_000 } } })
  assert.match((await uuyc('list_devices')).text, /no answer in time/)
})

test('arguments that would be ignored or are missing are named', async (t) => {
  const { uuyc } = await startRemoteHost(t)
  for (const [action, args, message] of [
    ['run', {}, /invalid action: expected one of list_devices, /],
    ['exec', {}, /invalid command/],
    ['exec', { command: '1', session_id: 'a' }, /use run_in_session/],
    ['exec', { command: '1', shell: 'fish' }, /invalid shell: expected one of powershell, cmd, bash/],
    ['upload', { local_path: 'a', remote_path: 'b', stdin: 'c' }, /invalid stdin: upload runs no command/],
    ['read_file', { remote_path: 'a', run_in_background: true }, /invalid run_in_background/],
    ['read_file', { remote_path: 'a', offset: 0 }, /invalid offset/],
    ['read_file', { remote_path: 'a', old_string: 'b' }, /use edit_file/],
    ['edit_file', { remote_path: 'a', old_string: 'b' }, /invalid new_string/],
    ['attach_job', {}, /invalid remote_job/],
    ['open_session', { command: '1' }, /open_session runs no command/],
    ['run_in_session', { command: '1' }, /invalid session_id: expected an id/],
    ['Kill-Session', { sessionId: 'unknown' }, /invalid session_id: /],
    ['upload', { local_path: 'a' }, /invalid remote_path/],
    ['download', { local_path: 'a', remote_path: 'b', workdir: 'c' }, /invalid workdir: .*remote_path in full/],
  ]) {
    assert.match((await uuyc(action, args)).text, message)
  }
})
