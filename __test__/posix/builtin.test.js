import assert from 'node:assert/strict'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { startHost } from '../support/host.js'

const GBK = String.raw`printf '\326\320\316\304\n'`
const bash = (host, command, args) => host.call('bash', { command, description: 'Test', ...args })
const both = async (options) => [await startHost({ builtIn: true, config: null, ...options }), await startHost({ builtIn: true, ...options })]

test('unmended, a garbled result gets one line that points to encoding_run, and invites no second run', async () => {
  await using host = await startHost({ builtIn: true, config: { fixBuiltinShell: false } })
  const lines = (await bash(host, GBK)).text.split('\n')
  assert.equal(lines.length, 2)
  assert.match(lines[1], /Don't repeat the command.*later ones with encoding_run and shell "bash"/)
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

test('bash gives the right text by default, until the plugin is unloaded', async () => {
  await using host = await startHost({ builtIn: true })
  assert.equal((await bash(host, String.raw`${GBK}; printf '\377\376\055\116\207\145' >&2`)).text, '中文\n[stderr]\n中文')
  assert.equal((await bash(host, String.raw`printf 'W\0S\0L\0\r\0\n\0'`)).text, 'WSL\r\n')
  await host.unload()
  assert.equal((await bash(host, GBK)).text, '\ufffd\ufffd\ufffd\ufffd\n')
})

test('valid UTF-8, sandbox, caps, spill files and timeouts are as on the unpatched host', async (t) => {
  const hosts = await both({ mode: 'read-only' })
  t.after(() => Promise.all(hosts.map((host) => host.close())))
  for (const [command, args] of [
    ['touch denied'],
    ['seq 100000'],
    ['seq 9 >&2; exit 3'],
    ['echo 中文; sleep 60', { timeoutMs: 2000 }],
    [String.raw`printf '\357\273\277Ŀ¼ ÖÐÎÄ \357\277\275 1%%\r2%%\r\n'`],
    [String.raw`printf 'a\0b\0c\0'; printf './src/main.c\0./README.md\0' >&2`],
    ['yes 中文 | head -n 30000; printf a'],
    ['yes 中文 | head -n 30000; printf ab'],
    ['head -c 70000000 /dev/zero | tr -c a a'],
    ['seq 9000 | gzip -n'],
  ]) {
    const results = await Promise.all(hosts.map((host) => bash(host, command, args)))
    const [plain, patched] = results.map(({ value, text }) =>
      JSON.stringify([value, text.replace(/full output: .*/, '')], (key, field) => (key === 'spillPath' ? readFileSync(field, 'hex') : field)),
    )
    assert.ok(plain === patched, command)
  }
})

test('a long output keeps its tail, cut between characters, and its spill file is text', async () => {
  await using host = await startHost({ builtIn: true })
  const lines = Array.from({ length: 30_000 }, (_, n) => `${n + 1} 中文测试\n`).join('')
  for (const end of ['', 'a', 'ab', 'abc']) {
    const { stdout } = (await bash(host, String.raw`seq 30000 | LC_ALL=C sed 's/$/ \xd6\xd0\xce\xc4\xb2\xe2\xca\xd4/'; printf '${end}'`)).value
    assert.ok(stdout.truncated && stdout.text.length > 40_000 && (lines + end).endsWith(stdout.text))
    assert.ok(readFileSync(stdout.spillPath, 'utf8') === lines + end)
  }
})

test('background reads are whole, though a character arrives in two halves', async () => {
  await using host = await startHost({ builtIn: true })
  const command = String.raw`printf '\326\320\316\304\262\342\312\324\n\326\320\316'; until [ -e go ]; do sleep 0.05; done; printf '\304\n'`
  const { jobId } = (await bash(host, command, { run_in_background: true })).value
  const first = await host.follow(jobId, /中$/)
  writeFileSync(join(host.workspace, 'go'), '')
  assert.equal(first.text + (await host.follow(jobId)).text, '中文测试\n中文\n')
})

test('on a service that gives no pipes it falls back to the hint, and says so once', async (t) => {
  const warn = t.mock.method(console, 'warn', () => {})
  await using host = await startHost({ builtIn: true, config: { fixBuiltinFiles: false } })
  const reader = (text) => ({ readFrom: () => ({ text, nextOffset: 0, lossy: false }) })
  const child = { collected: { stdout: reader('\ufffd\ufffd\ufffd\ufffd'), stderr: reader('') }, done: Promise.resolve({ exitCode: 0, signal: null }) }
  t.mock.method(Object.getPrototypeOf(host.ctx.get('subprocess')), 'spawn', () => child)
  for (const round of [1, 2]) assert.match((await bash(host, 'true')).text, /^\ufffd{4}\n\[hint: .*encoding_run/, `round ${round}`)
  assert.deepEqual(warn.mock.calls.map((call) => /stays off/.test(call.arguments[0])), [true])
})

test('a shell that Windows would not let start gets the cause, before its exit code', async () => {
  await using host = await startHost({ builtIn: true, mode: 'read-only' })
  const { text } = await bash(host, 'echo "bash: *** CreateFileMapping S-1-5, Win32 error 5.  Terminating." >&2; exit 1')
  assert.match(text, /\n\[sandbox: Git Bash .*danger-full-access.*\]\n\[exit code: 1\]$/)
})
