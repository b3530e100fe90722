// One call, many devices.
import assert from 'node:assert/strict'
import { execFile } from 'node:child_process'
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { after, before, describe, test } from 'node:test'
import { startHost } from './support/host.js'
import { startRemoteHost } from './support/remote-host.js'
import { installHelper } from './support/remote.js'
import { createStandIn, devices, until } from './support/stand-in.js'
import { root } from './support/tools.js'

const FLEET = ['Build-10', 'Build-2', 'Build-3'].map((name, index) => ({ id: `aeawfleet000000${index}`, name, platform: 'Windows', online: index < 2 }))
const terminalCalls = (standIn) => standIn.calls().filter(({ argv }) => argv.includes('term') && !argv.includes('--help'))

describe('targets', () => {
  let standIn, host
  const uuyc = (action, args) => host.call('uuyc_terminal', { action, ...args })

  before(async () => {
    standIn = await createStandIn({ devices: FLEET })
    installHelper(standIn, FLEET)
    host = await startHost({ config: { cliPath: standIn.cliPath }, mode: 'workspace-write', answer: 'allowed-once' })
  })
  after(() => host.close().finally(standIn.dispose))

  test('every name is resolved before anybody is asked or anything runs', async () => {
    for (const [targets, message] of [
      [['Build-2', 'Build-1'], /invalid targets: "Build-1" was not found/],
      [['Build-2', 'build'], /invalid targets: "build" matches several/],
      [['Build-2', FLEET[1].id], /Build-2 .* is named twice/],
      [['Build-2', ' '], /invalid targets: expected a device/],
    ]) {
      assert.match((await uuyc('exec', { targets, command: '1' })).text, message)
    }
    assert.match((await uuyc('exec', { target: 'Build-2', targets: ['Build-10'], command: '1' })).text, /not both/)
    assert.match((await uuyc('open_session', { targets: ['Build-10'] })).text, /acts on one device/)
    assert.deepEqual([host.asked, terminalCalls(standIn)], [[], []])
  })

  test('one approval names them all, results keep their order, and equal outputs fold', async () => {
    const { value, text } = await uuyc('exec', { targets: ['Build-2', 'Build-3', 'Build-10'], command: '6 * 7' })
    assert.equal(host.asked.length, 1)
    assert.match(host.asked[0], /Build-2 .*Build-3 .*Build-10 .*%LOCALAPPDATA%\\dsh-winshell.*6 \* 7/)
    assert.deepEqual(value.results.map(({ device, ok, stdout }) => [device.deviceName, ok, stdout]), [['Build-2', true, '42\n'], ['Build-3', false, ''], ['Build-10', true, '42\n']])
    assert.equal(value.ok, false)
    assert.match(text, /^== Build-2, Build-10 ==\n42\n[^=]*\[exit code: 0]\n\n== Build-3 ==\nThe device is offline[^=]*\[finished on 2 of 3 devices]$/)
  })

  test('the devices work at the same time', async () => {
    const marks = FLEET.slice(0, 2).map(({ id }) => join(standIn.deviceDir(id), 'arrived'))
    const command = `'' > arrived; while ((Test-Path '${marks.join("', '")}') -contains $false) { sleep -Milliseconds 50 }; Split-Path -Leaf $PWD`
    const { value, text } = await uuyc('exec', { targets: JSON.stringify(['Build-10', 'Build-2']), command })
    assert.ok(value.ok && marks.every(existsSync), text)
    assert.match(text, new RegExp(`^== Build-10 ==\n${FLEET[0].id}\n[^]*== Build-2 ==\n${FLEET[1].id}\n`))
    assert.equal(host.asked.length, 1)
  })

  test('a file goes up to each, and comes down into a subfolder for each', async () => {
    const targets = ['Build-10', 'Build-2']
    writeFileSync(join(host.workspace, 'shared.txt'), 'for all')
    assert.ok((await uuyc('upload', { targets, local_path: 'shared.txt', remote_path: 'inbox/' })).value.ok)
    for (const { id, name } of FLEET.slice(0, 2)) writeFileSync(join(standIn.deviceDir(id), 'inbox/shared.txt'), `, from ${name}`, { flag: 'a' })
    for (const [remote_path, local_path] of [['inbox/shared.txt', 'file'], ['inbox', 'folder']]) {
      const { value, text } = await uuyc('download', { targets, remote_path, local_path })
      assert.ok(value.ok, text)
      for (const name of targets) assert.equal(readFileSync(join(host.workspace, local_path, name, 'shared.txt'), 'utf8'), `for all, from ${name}`)
    }
  })

  test('a result names a device that was named in part', async () => {
    assert.match((await uuyc('exec', { target: 'd-2', command: '1' })).text, new RegExp(`^\\[device: Build-2 \\(${FLEET[1].id}\\)]\n1\n`))
    assert.match((await uuyc('exec', { target: 'build-2', command: '1' })).text, /^1\n/)
  })

  test('wait_online returns when every device is back, or at its timeout', async () => {
    const late = (await uuyc('wait_online', { targets: ['Build-2', 'Build-3'], timeout_ms: 3000 })).value
    assert.deepEqual([late.ok, late.results[1].timedOut], [false, true])
    const listings = () => standIn.calls().filter(({ argv }) => argv.includes('list')).length
    const before = listings()
    const waiting = uuyc('wait_online', { targets: ['Build-2', 'Build-3'] })
    await until(() => listings() > before + 1)
    await standIn.set({ devices: FLEET.map((device) => ({ ...device, online: true })) })
    const { value, text } = await waiting
    assert.deepEqual([value.ok, value.results[1].device.isOnline], [true, true])
    assert.match(text, /^== Build-2 ==\nThe device is online, and was[^=]*== Build-3 ==\nThe device is online again/)
  })
})

test('the command line takes several devices, and cleans them', async (t) => {
  const standIn = await createStandIn({ devices: [FLEET[0], { ...FLEET[1], name: 'one, two' }, FLEET[2]] })
  t.after(standIn.dispose)
  installHelper(standIn, FLEET)
  const winshell = (...args) =>
    new Promise((resolve) => {
      execFile(process.execPath, [join(root, 'bin/dsh-winshell.js'), ...args, '--cli-path', standIn.cliPath], (error, stdout, stderr) => resolve({ code: error?.code ?? 0, stdout, stderr }))
    })
  const one = await winshell('exec', 'one, two', `'out'; [Console]::Error.WriteLine('err')`)
  assert.deepEqual([one.code, one.stdout, one.stderr.split('\n')[0]], [0, 'out\n', 'err'])
  const several = await winshell('exec', 'Build-10, one', 'exit 7')
  assert.equal(several.code, 7)
  assert.match(several.stdout, /^== Build-10, one, two \(\w+\) ==\n/)
  assert.equal((await winshell('wait_online', 'Build-10,Build-3', '--timeout-ms', '1000')).code, 124)

  const folders = FLEET.slice(0, 2).map(({ id }) => join(standIn.localAppData(id), 'dsh-winshell'))
  assert.ok(folders.every(existsSync))
  await until(async () => (await standIn.processes()).length === 0)
  const cleaned = await winshell('clean', 'Build-10', 'one')
  assert.equal(cleaned.code, 0, cleaned.stdout)
  await until(() => !folders.some(existsSync))
})

test('neither wait_online nor the list after a failed open believes an old "online"', async (t) => {
  const { standIn, uuyc } = await startRemoteHost(t)
  await uuyc('list_devices')
  await standIn.set({ device: { online: false } })
  assert.equal((await uuyc('exec', { command: '1' })).value.ok, false)
  assert.equal((await uuyc('list_devices')).value.devices[0].isOnline, false)
  await standIn.set({ devices: [{ ...devices.desktop, online: false }, { ...devices.server, online: false }] })
  assert.equal((await uuyc('wait_online', { target: 'Build-Server', timeout_ms: 500 })).value.timedOut, true)
})
