import assert from 'node:assert/strict'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { startHost, until } from '../support/host.js'

const GBK = String.raw`printf '\326\320\316\304\n'`
const bash = (host, command, args) => host.call('bash', { command, description: 'Test', ...args })
const both = async (options) => [
  await startHost({ builtIn: true, config: null, ...options }),
  await startHost({ builtIn: true, config: { fixBuiltinShell: true }, ...options }),
]

test('a garbled result gets one line that points to encoding_run', async () => {
  await using host = await startHost({ builtIn: true })
  const lines = (await bash(host, GBK, { workdir: '.' })).text.split('\n')
  assert.equal(lines.length, 2)
  assert.match(lines[1], /encoding_run with shell "bash" and workdir "\.".*runs the command again/)
  assert.match((await bash(host, String.raw`printf 'h\0e\0l\0l\0o\0\n\0'; exit 4`)).text, /encoding_run.*\n\[exit code: 4\]$/)
})

test('a clean result stays as it is', async () => {
  await using host = await startHost({ builtIn: true })
  assert.equal((await bash(host, String.raw`printf '中文 café\r\n\033[1m'`)).text, '中文 café\r\n\x1b[1m')
})

test('a file that read refuses gets a hint', async () => {
  await using host = await startHost({ builtIn: true, config: { fixBuiltinFiles: false } })
  writeFileSync(join(host.workspace, 'gbk.txt'), Buffer.from('d6d0cec4', 'hex'))
  const { isError, text } = await host.call('read', { file_path: 'gbk.txt' })
  assert.ok(isError)
  assert.match(text, /invalid UTF-8.*\n\[hint: .*encoding_run/)
})

test('fixBuiltinShell gives the right text, until it is unloaded', async () => {
  await using host = await startHost({ builtIn: true, config: { fixBuiltinShell: true } })
  assert.equal((await bash(host, String.raw`${GBK}; printf '\377\376\055\116\207\145' >&2`)).text, '中文\n[stderr]\n中文')
  await host.unload()
  assert.equal((await bash(host, GBK)).text, '\ufffd\ufffd\ufffd\ufffd\n')
  assert.ok(!Object.hasOwn(host.ctx.get('subprocess'), 'spawn'))
})

test('sandbox, caps, spill files and timeouts are as on the unpatched host', async (t) => {
  const hosts = await both({ mode: 'read-only' })
  t.after(() => Promise.all(hosts.map((host) => host.close())))
  for (const [command, args] of [['touch denied'], ['seq 100000'], ['seq 9 >&2; exit 3'], ['echo 中文; sleep 60', { timeoutMs: 2000 }]]) {
    const values = await Promise.all(hosts.map(async (host) => (await bash(host, command, args)).value))
    const [plain, patched] = values.map((value) => JSON.stringify(value, (key, field) => (key === 'spillPath' ? readFileSync(field, 'hex') : field)))
    assert.ok(plain === patched, command)
  }
})

test('background reads are whole, though a character arrives in two halves', async () => {
  await using host = await startHost({ builtIn: true, config: { fixBuiltinShell: true } })
  const command = String.raw`printf '\326\320\316\304\262\342\312\324\n\326\320\316'; until [ -e go ]; do sleep 0.05; done; printf '\304\n'`
  const job = host.ctx.get('shell').start(host.ctx.get('shell').resolve({ command, workdir: host.workspace, dshEnv: { DSH_SHELL: '1' }, sandboxPolicy: { mode: 'danger-full-access' } }))
  const first = await until(() => job.readOutput().delta)
  writeFileSync(join(host.workspace, 'go'), '')
  await job.done
  assert.equal(first + job.readOutput().delta, '中文测试\n中文\n')
})

test('on a service that looks different it stays off, and says so once', async (t) => {
  const warn = t.mock.method(console, 'warn', () => {})
  await using host = await startHost({ config: null, without: ['subprocess-local'] })
  const child = { collected: { stdout: { readFrom: () => ({ text: 'as before' }) } }, done: Promise.resolve() }
  host.ctx.provide('subprocess', { spawn: () => child })
  await host.load({ fixBuiltinShell: true })
  for (const round of [1, 2]) {
    assert.equal(host.ctx.get('subprocess').spawn({ env: { DSH_SHELL: '1' } }).collected.stdout.readFrom(0).text, 'as before', `round ${round}`)
  }
  assert.deepEqual(warn.mock.calls.map((call) => /stays off/.test(call.arguments[0])), [true])
})
