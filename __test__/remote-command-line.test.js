// The command line and the slash command, on a device.
import assert from 'node:assert/strict'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { folder, winshell } from './support/command-line.js'
import { withCommands } from './support/slash-commands.js'
import { createStandIn, until } from './support/stand-in.js'

async function withStandIn(t, settings, env) {
  const standIn = await createStandIn(settings)
  t.after(standIn.dispose)
  return { standIn, remote: (...args) => winshell([...args, '--cli-path', standIn.cliPath], env) }
}

test('devices, exec, upload and download leave nothing on the remote', async (t) => {
  const { standIn, remote } = await withStandIn(t)
  assert.match((await remote('devices')).stdout, /^- 书房台式机 /)
  const { code, stdout } = await remote('exec', '书房', '"中文"; exit 5')
  assert.deepEqual([code, stdout.split('\n')[0]], [5, '中文'])
  writeFileSync(join(folder, 'sent'), Buffer.from('00ff0d0a', 'hex'))
  assert.equal((await remote('upload', '书房', 'sent', '文 件')).code, 0)
  assert.equal((await remote('download', '书房', '文 件', 'received')).code, 0)
  assert.equal(readFileSync(join(folder, 'received'), 'hex'), '00ff0d0a')
  await until(async () => (await standIn.sessions()).length === 0)
})

test('doctor gives each fault its remedy', async (t) => {
  const { remote } = await withStandIn(t, { client: 'signedOut' })
  const { code, stdout } = await remote('doctor')
  assert.equal(code, 1)
  assert.match(stdout, /ok +binary[^]*ok +pwsh[^]*ok +dialect +subcommands[^]*FAULT +client .*sign in/)
})

for (const dialect of ['A', 'B']) {
  test(`${dialect}: doctor checks a locked device, and its recording is masked and replays`, async (t) => {
    const { standIn, remote } = await withStandIn(t, { dialect, device: { password: 'open sesame' } }, { UUYC_PASSWORD: 'open sesame' })
    const { checks } = JSON.parse((await remote('doctor', '--device', '书房', '--record', 'traffic.jsonl', '--json')).stdout)
    const onDevice = checks.slice(checks.findIndex(({ name }) => name === 'terminal'))
    assert.deepEqual(onDevice.filter(({ ok }) => !ok), [])
    assert.deepEqual(onDevice.map(({ name }) => name), ['terminal', 'latency', 'Chinese', 'exit codes', 'long output', 'throughput', 'files', 'clean-up'])
    assert.doesNotMatch(readFileSync(join(folder, 'traffic.jsonl'), 'utf8'), new RegExp(`sesame|${standIn.device.id}|${standIn.device.name}`))
    assert.ok(JSON.parse((await winshell(['doctor', '--replay', 'traffic.jsonl', '--json'])).stdout).messages >= 10)
  })
}

test("/winshell doctor checks a device with dsh's config and credentials, and grants the agent nothing", async (t) => {
  const standIn = await createStandIn({ device: { password: 'open sesame' } })
  t.after(standIn.dispose)
  const config = { cliPath: standIn.cliPath, passwordEnv: 'STUDY_PASSWORD', trustedDevices: ['书房'] }
  await using host = await withCommands({ config, mode: 'workspace-write', credentials: { STUDY_PASSWORD: 'open sesame' } })
  const { kind, text } = await host.type('/winshell doctor "书房"')
  assert.match(text, /^ok +terminal /m)
  assert.match(text, /^FAULT +trust /m)
  assert.deepEqual([kind, host.asked], ['error', []])
  assert.ok((await host.call('uuyc_terminal', { action: 'exec', target: '书房', command: '1' })).isError)
})
