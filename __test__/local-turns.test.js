// Jobs, input and dsh's own shell in whole turns, on each release of dsh: their job APIs differ.

import assert from 'node:assert/strict'
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { isAlive, nodeCommand, printCommand, treeCommand } from './support/commands.js'
import { installedDsh, succeeded, VERSIONS } from './support/headless.js'
import { until } from './support/stand-in.js'

const SHELL = process.platform === 'win32' ? 'pwsh' : 'bash'
const LOG = Array.from({ length: 30_000 }, (_, n) => `${n} 中文测试\n`).join('')
const PRINT_LOG = String.raw`process.stdout.write(Buffer.from(Array.from({ length: 30000 }, (_, n) => n + ' \xd6\xd0\xce\xc4\xb2\xe2\xca\xd4\n').join(''), 'latin1'))`
const ASK_NAME = String.raw`process.stdout.write(Buffer.from('c7ebcae4c8ebd3c3bba7c3fb3a20', 'hex')); process.stdin.once('data', (it) => { console.error(it.toString('hex')); process.exit(3) })`

for (const version of VERSIONS) {
  test(`dsh ${version}`, async (t) => {
    const dsh = await installedDsh(t, { version })
    const node = (source) => nodeCommand(dsh.workspace, source)
    const pidFile = join(dsh.workspace, 'left.pid')
    let saved
    const script = async (call) => {
      const start = async (command, args) => /winshell-\w+/.exec(await call('encoding_run', { command, run_in_background: true, ...args }))[0]
      const shell = (command, args) => call(SHELL, { command: SHELL === 'pwsh' ? `& ${command}` : command, description: 'Test', ...args })
      const shown = async (job_id) => {
        const text = await call('job_output', { job_id, wait: true, timeout_ms: 200 })
        return text.startsWith('(no new output)\n[status: running') ? shown(job_id) : text
      }

      const asking = await start(node(ASK_NAME), { interactive: true })
      assert.equal(await shown(asking), '请输入用户名: \n[status: running]')
      assert.match((await call.subagent([['winshell_input', { job_id: asking, text: 'x\n' }]]))[0], /not a job that this agent started/)
      await call('winshell_input', { job_id: asking, text: '张三\n' })
      assert.equal(await call('job_output', { job_id: asking, wait: true }), '[stderr]\nd5c5c8fd0a\n[encoding: gbk/utf-8 (auto-detected)]\n[status: completed, exit code: 3]')

      // The rendered result is long enough for dsh to cut it too, which keeps its end.
      const [, path] = /dropped from memory; full output: (.*)\]/.exec(await call('job_output', { job_id: await start(node(PRINT_LOG)), wait: true }))
      assert.ok(readFileSync(path, 'utf8') === LOG)
      assert.match(await call('read', { file_path: path, offset: 15_001, limit: 1 }), /15000 中文测试/)
      assert.match(await call('grep', { path, pattern: '^15000 中' }), /15000 中文测试/)

      const killed = await start(node('setInterval(() => {}, 1000)'))
      await call('job_kill', { job_id: killed })
      assert.match(await call('job_output', { job_id: killed, wait: true }), /status: killed/)
      const unread = await start('echo noticed')
      while (!(await call('job_list', {})).includes(`${unread} [winshell] completed`));

      const gbk = printCommand(dsh.workspace, 'd6d0cec4b2e2cad40a')
      assert.match(await shell(gbk), /^中文测试\r?\n$/)
      const [job_id] = new RegExp(`${SHELL}-\\w+`).exec(await shell(gbk, { run_in_background: true }))
      assert.match(await call('job_output', { job_id, wait: true }), /^中文测试\r?\n\[status: completed/)
      if (version !== VERSIONS[0]) {
        const slow = node("const wait = setInterval(() => require('fs').existsSync('go') && clearInterval(wait) + process.stdout.write(Buffer.from('d6d0cec4b2e2cad40a', 'hex')), 20)")
        const [, moved] = /moved to background job (.*)\]/.exec(await shell(slow, { timeoutMs: 300 }))
        writeFileSync(join(dsh.workspace, 'go'), '')
        assert.match(await call('job_output', { job_id: moved, wait: true }), /^中文测试\r?\n\[status: completed/)
      }

      assert.match(await call('skill', { name: 'winshell' }), /## Legacy projects/)
      await start(treeCommand(dsh.workspace, pidFile))
      await until(() => existsSync(pidFile) && readFileSync(pidFile, 'utf8'))
      saved = path
    }
    const { notices, system } = succeeded(await dsh.turn(script, { mode: 'danger-full-access' }))
    assert.match(notices.join('\n'), /background job winshell-\w+ \(winshell: echo noticed\) finished \[status: completed, exit code: 0\]/)
    assert.match(system, /job_kill jobs that stopped mattering\.\s+Use encoding_run/)
    await until(() => !isAlive(Number(readFileSync(pidFile, 'utf8'))))
    assert.ok(!existsSync(saved), 'dsh left its saved output behind')

    if (version !== VERSIONS[0]) assert.match(succeeded(await dsh.run(['--profile', 'headless', '--dump-config-schema'])).stdout, /Decode the output of dsh's own bash and pwsh/)
  })
}

test('the web preset `standard` has jobs and the mended shell', async (t) => {
  const dsh = await installedDsh(t, { version: VERSIONS.at(-1), profile: 'web' })
  const command = printCommand(dsh.workspace, 'd6d0cec4b2e2cad40a')
  const script = async (call) => {
    assert.match(await call(SHELL, { command: SHELL === 'pwsh' ? `& ${command}` : command, description: 'Test' }), /^中文测试\r?\n$/)
    const [job_id] = /winshell-\w+/.exec(await call('encoding_run', { command, run_in_background: true }))
    assert.match(await call('job_output', { job_id, wait: true }), /^中文测试\n/)
  }
  succeeded(await dsh.turn(script, { preset: 'standard', mode: 'danger-full-access' }))
})
