// Background jobs and input, through dsh's own job tools.

import assert from 'node:assert/strict'
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { after, test } from 'node:test'
import { isAlive, nodeCommand, printCommand, treeCommand } from './support/commands.js'
import { startHost, until } from './support/host.js'

const host = await startHost()
after(() => host.close())
const node = (source) => nodeCommand(host.workspace, source)
const pidIn = (file) => until(() => existsSync(file) && Number(readFileSync(file, 'utf8')))
const input = (job_id, args, options) => host.call('winshell_input', { job_id, ...args }, options)
const HEX_OF_STDIN = "const read = []; process.stdin.on('data', (it) => read.push(it)).on('end', () => console.log(Buffer.concat(read).toString('hex')))"

async function start(command, args, { on = host, ...options } = {}) {
  const { value, text } = await on.call('encoding_run', { command, run_in_background: true, ...args }, options)
  assert.ok(value && text.startsWith(`started background job ${value.job_id}`), text)
  return value.job_id
}

test('a job is listed, read and announced as any of dsh', async () => {
  const agent = host.newAgent()
  const command = printCommand(host.workspace, 'd6d0cec40d0a', Buffer.from('出错了\n').toString('hex'), 3)
  const id = await start(command, {}, { agent })
  assert.ok((await until(() => agent.notices[0])).includes(`${id} (winshell: `))
  assert.equal((await host.call('job_list', {}, { agent })).text, `${id} [winshell] completed — ${command}`)
  const read = async () => (await host.call('job_output', { job_id: id }, { agent })).text
  assert.equal(await read(), '中文\n[stderr]\n出错了\n[encoding: gbk/utf-8 (auto-detected)]\n[status: completed, exit code: 3]')
  assert.equal(await read(), '(no new output)\n[status: completed, exit code: 3]')
})

test('a prompt shows without its newline, a split character waits, and the answer goes in the same encoding', async () => {
  const source = `
    const write = (hex) => process.stdout.write(Buffer.from(hex, 'hex'))
    write('c7ebcae4c8ebd3c3bba7c3fb3a20ba')
    process.stdin.once('data', (answer) => { write('c3'); console.log(' ' + answer.toString('hex')); process.exit() })`
  const id = await start(node(source), { interactive: true })
  assert.equal((await host.follow(id, /: $/)).text, '请输入用户名: ')
  assert.match((await input(id, { text: '张😀\n' })).text, /invalid text: the program reads gbk, which has no 😀 \(U\+1F600\), so nothing was sent/)
  assert.equal((await input(id, { text: '张三\n' })).text, `wrote 5 bytes of gbk to job ${id}`)
  assert.match((await host.follow(id)).text, /^好 d5c5c8fd0a\n/)
  assert.match((await input(id, { text: 'late\n' })).text, /^Error: .*it has ended/)
})

test('stdin is text in the named encoding, then the end of input', async () => {
  const run = async (args) => (await host.call('encoding_run', { command: node(HEX_OF_STDIN), ...args })).text
  assert.match(await run({ stdin: '中文\r\n', encoding: 'gbk' }), /^d6d0cec40d0a\n/)
  assert.match(await run({ stdin: '中文' }), /^e4b8ade69687\n/)
  assert.match(await run({ stdin: '' }), /^\n/)
  assert.match(await run({ stdin: '한', encoding: 'gbk' }), /invalid stdin: .* has no 한/)
  assert.equal((await host.follow(await start(node(HEX_OF_STDIN), { stdin: 'ab' }))).text, '6162\n')
})

test('a program need not read its stdin', async () => {
  const { value } = await host.call('encoding_run', { command: 'echo hi', stdin: 'x'.repeat(4_000_000) })
  assert.deepEqual([value.stdout, value.exitCode], ['hi\n', 0])
})

test('an interactive job takes stdin, then input, then its end', async () => {
  const id = await start(node(HEX_OF_STDIN), { stdin: 'a', interactive: true })
  assert.match((await input(id, { text: 'b' })).text, /no newline was sent/)
  assert.equal((await input(id, { text: '中', encoding: 'big5' })).value.bytes, 2)
  assert.match((await input(id, { close: true })).text, /ended its input/)
  assert.equal((await host.follow(id)).text, '6162a4a4\n')
})

test("input is refused for another agent's job, a closed one and one that is not interactive", async () => {
  const wait = node('setInterval(() => {}, 1000)')
  const [open, plain] = [await start(wait, { interactive: true }), await start(wait)]
  assert.match((await input(open, { text: 'x' }, { agent: host.newAgent() })).text, /invalid job_id: .* not a job that this agent started/)
  assert.match((await input(plain, { text: 'x' })).text, /not started with interactive/)
  assert.match((await input(open, {})).text, /invalid text/)
  await input(open, { close: true })
  assert.match((await input(open, { text: 'x' })).text, /its input was closed/)
  for (const job_id of [open, plain]) await host.call('job_kill', { job_id })
})

for (const [cause, end, detail] of [
  ['job_kill', (own, job_id) => own.call('job_kill', { job_id }), 'stopped before exit'],
  ['unloading', (own) => own.unload(), 'stopped before exit'],
  ['the end of its agent', (own) => own.agent.dispose()],
]) {
  test(`${cause} ends a job's whole tree`, async () => {
    await using own = await startHost()
    const pidFile = join(own.workspace, 'tree.pid')
    const id = await start(treeCommand(own.workspace, pidFile), {}, { on: own })
    const pid = await pidIn(pidFile)
    await end(own, id)
    await until(() => !isAlive(pid))
    if (!detail) return
    const { text, job } = await own.follow(id)
    assert.deepEqual([text, job.status, job.detail], ['started\n', 'killed', detail])
  })
}

test('a job has a timeout only if it is given one', async () => {
  const { job } = await host.follow(await start(node('setInterval(() => {}, 1000)'), { timeoutMs: 300 }))
  assert.deepEqual([job.status, job.detail], ['killed', 'timed out after 300ms'])
})

test('unread output past the cap is in a file, whole and as text', async () => {
  const lines = Array.from({ length: 30_000 }, (_, n) => `${n} 中文测试\n`).join('')
  const source = "process.stdout.write(Buffer.from(Array.from({ length: 30000 }, (_, n) => n + ' \\xd6\\xd0\\xce\\xc4\\xb2\\xe2\\xca\\xd4\\r\\n').join(''), 'latin1'))"
  const job_id = await start(node(source))
  const { text } = (await host.call('job_output', { job_id, wait: true })).value
  const [, tail, path] = /^([^[]*)\[some output was dropped from memory; full output: (.*)\]$/m.exec(text)
  assert.ok(tail.length > 10_000 && lines.endsWith(tail))
  assert.ok(readFileSync(path, 'utf8') === lines)
})

test('nothing runs when dsh has no jobs, or refuses one more', async () => {
  const marker = join(host.workspace, 'ran')
  const args = { command: node(`require('fs').writeFileSync(${JSON.stringify(marker)}, '')`), run_in_background: true }
  for (const [without, message] of [[['jobs-local', 'tool-jobs'], /no background jobs, so nothing ran/], [['tool-jobs'], /background jobs unavailable/]]) {
    await using own = await startHost({ without })
    assert.match((await own.call('encoding_run', args)).text, message)
  }
  const agent = host.newAgent()
  const { promise: done, resolve } = Promise.withResolvers()
  for (let count = 0; count < 10; count++) host.ctx.get('jobs').start({ kind: 'test', label: 'test', owner: agent, run: () => ({ cancel() {}, done }) })
  assert.match((await host.call('encoding_run', args, { agent })).text, /job limit reached/)
  resolve({ status: 'completed' })
  assert.match((await host.call('encoding_run', { ...args, workdir: 'missing' })).text, /invalid workdir/)
  await host.call('encoding_run', { command: node('') })
  assert.ok(!existsSync(marker))
})

test('a job that floods its pipe loses nothing', async () => {
  const line = '0123456789abcde\n'
  writeFileSync(join(host.workspace, 'flood'), line.repeat(1_500_000))
  const { text } = await host.follow(await start(node("require('fs').createReadStream('flood').pipe(process.stdout)")))
  assert.equal(readFileSync(/full output: (.*)\]/.exec(text)[1]).length, line.length * 1_500_000)
})
