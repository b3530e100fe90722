import assert from 'node:assert/strict'
import { execFile } from 'node:child_process'
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { after, test } from 'node:test'
import { isAlive, treeCommand } from './support/commands.js'
import { createStandIn, until } from './support/stand-in.js'
import { root } from './support/tools.js'

const folder = mkdtempSync(join(tmpdir(), 'winshell-'))
after(() => rmSync(folder, { recursive: true, force: true, maxRetries: 20 }))

function winshell(args, env) {
  return new Promise((resolve) => {
    const options = { cwd: folder, env: { ...process.env, ...env } }
    execFile(process.execPath, [join(root, 'bin/dsh-winshell.js'), ...args], options, (error, stdout, stderr) => resolve({ code: error?.code ?? 0, stdout, stderr }))
  })
}

async function withStandIn(t, settings, env) {
  const standIn = await createStandIn(settings)
  t.after(standIn.dispose)
  return { standIn, remote: (...args) => winshell([...args, '--cli-path', standIn.cliPath], env) }
}

test('run kills the tree at its timeout', async () => {
  const pidFile = join(folder, 'tree.pid')
  const { code, stdout } = await winshell(['run', treeCommand(folder, pidFile), '--timeout-ms', '6000'])
  assert.deepEqual([code, stdout.split('\n')[0]], [124, 'started'])
  await until(() => !isAlive(Number(readFileSync(pidFile, 'utf8'))))
})

test('detect reads hexadecimal as people write it', async () => {
  for (const hex of [['D6D0CEC4'], ['d6', 'd0', 'ce', 'c4'], ['0xD6, 0xD0, 0xCE, 0xC4'], ['D6-D0-CE-C4\r\n']]) {
    assert.equal((await winshell(['detect', ...hex])).stdout, 'detected: gbk\ndecoded: 中文\n')
  }
  const { code, stderr } = await winshell(['detect', 'D6D'])
  assert.equal(code, 2)
  assert.match(stderr, /invalid HEX/)
})

test('decode_text fails on destroyed text', async () => {
  assert.match((await winshell(['decode_text', 'ÖÐÎÄ'])).stdout, /^中文\n/)
  assert.equal((await winshell(['decode_text', '锟斤拷锟斤拷'])).code, 1)
})

test('help, version and usage errors', async () => {
  const { version } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'))
  assert.equal((await winshell(['--version'])).stdout, `dsh-winshell ${version}\n`)
  assert.match((await winshell(['--help'])).stdout, /run[^]*decode_text[^]*detect[^]*devices[^]*exec[^]*upload[^]*download[^]*doctor/)
  assert.equal((await winshell(['frobnicate'])).code, 2)
})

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

// Users keep recordings for bug reports, so this one, of the stand-in, must replay in every release.
test('doctor replays a recording of 0.1.0', async () => {
  const { stdout } = await winshell(['doctor', '--replay', join(root, '__test__/fixtures/recording.jsonl'), '--json'])
  const { intactRows, messages } = JSON.parse(stdout)
  assert.deepEqual({ intactRows, messages }, { intactRows: 41, messages: 13 })
})

test('doctor refuses a recording that it could not save, before any check', async () => {
  const { stderr } = await winshell(['doctor', '--device', 'pc', '--record', 'missing/traffic.jsonl'])
  assert.match(stderr, /invalid --record/)
  assert.ok(!existsSync(join(folder, 'missing')))
})
