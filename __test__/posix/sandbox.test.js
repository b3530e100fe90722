import assert from 'node:assert/strict'
import { existsSync, mkdtempSync, rmSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { after, test } from 'node:test'
import { startHost } from '../support/host.js'
import { importHost } from '../support/tools.js'

// Not in the temporary folder, which the sandbox lets commands write.
const forbidden = mkdtempSync(join(homedir(), '.winshell-test-'))
after(() => rmSync(forbidden, { recursive: true }))
const escalation = { sandbox_permissions: 'danger-full-access', justification: 'to write there' }

test("a denial has the built-in shell's markers", async () => {
  await using host = await startHost({ mode: 'workspace-write', builtIn: true })
  const args = { command: `echo a > inside && echo b > ${forbidden}/denied`, description: 'Write' }
  const [ours, theirs] = [await host.call('encoding_run', args), await host.call('bash', args)]
  assert.deepEqual(ours.text.split('\n').slice(-3), theirs.text.split('\n').slice(-3))
  assert.deepEqual(ours.value.sandbox, theirs.value.sandbox)
  assert.deepEqual([existsSync(join(host.workspace, 'inside')), existsSync(join(forbidden, 'denied'))], [true, false])
})

test('a denial in Chinese counts, but only from a failed command', async () => {
  await using host = await startHost({ mode: 'read-only' })
  const say = String.raw`printf '\276\334\276\370\267\303\316\312\241\243\r\n' >&2`
  assert.match((await host.call('encoding_run', { command: `${say}; exit 1` })).text, /拒绝访问。\n.*\n\[sandbox: file access denied under read-only mode\]/)
  assert.equal((await host.call('encoding_run', { command: say })).value.sandbox.denied, false)
})

test('an escalation runs only when the user allows it, and only once', async () => {
  await using host = await startHost({ mode: 'workspace-write' })
  const command = `echo a > ${forbidden}/escalated`
  for (const [answer, message] of [[undefined, /no approval channel/], ['rejected', /user rejected/]]) {
    host.answer = answer
    assert.match((await host.call('encoding_run', { command, ...escalation })).text, message)
    assert.ok(!existsSync(join(forbidden, 'escalated')))
  }
  host.answer = 'allowed-once'
  assert.equal((await host.call('encoding_run', { command, ...escalation })).value.exitCode, 0)
  assert.equal(host.asked.at(-1), 'escalate sandbox to danger-full-access: to write there')
  assert.equal((await host.call('encoding_run', { command })).value.sandbox.denied, true)
})

test('a mode that is no wider asks nobody, and needs no justification', async () => {
  await using host = await startHost({ mode: 'workspace-write' })
  for (const args of [{ sandbox_permissions: 'workspace-write' }, { sandbox_permissions: 'workspace-write', justification: '' }, { justification: ' ' }]) {
    assert.equal((await host.call('encoding_run', { command: 'true', ...args })).value.exitCode, 0)
  }
  assert.match((await host.call('encoding_run', { command: 'true', sandbox_permissions: 'danger-full-access' })).text, /invalid justification/)
  assert.deepEqual(host.asked, [])
})

test('the user is asked in Chinese too, and an agent that may not ask is told so', async () => {
  let shown
  await using host = await startHost({ mode: 'read-only', answer: ({ displayReason }) => ((shown = displayReason), 'rejected') })
  await host.call('encoding_run', { command: 'true', ...escalation })
  assert.equal(shown.zh, '允许本次操作使用 danger-full-access 权限：to write there')
  host.agent.session.append('approval/policy', { policy: 'never' })
  assert.match((await host.call('encoding_run', { command: 'true', ...escalation })).text, /nobody can be asked.*DSH_PERMISSION_MODE/)
})

test('a job is confined, and escalates, as a call that waits', async () => {
  await using host = await startHost({ mode: 'workspace-write', answer: 'rejected' })
  const args = { command: `echo a > ${forbidden}/job`, run_in_background: true }
  assert.match((await host.call('encoding_run', { ...args, ...escalation })).text, /user rejected/)
  assert.equal((await host.call('job_list', {})).value.length, 0)
  const denied = await host.follow((await host.call('encoding_run', args)).value.job_id)
  assert.match(denied.text, /\[sandbox: file access denied under workspace-write mode\]\n\[sandbox: escalation available/)
  assert.ok(!existsSync(join(forbidden, 'job')))
  host.answer = 'allowed-once'
  await host.follow((await host.call('encoding_run', { ...args, ...escalation })).value.job_id)
  assert.ok(existsSync(join(forbidden, 'job')))
})

test('unloading withdraws an open question', async () => {
  const { promise: asked, resolve } = Promise.withResolvers()
  await using host = await startHost({ mode: 'read-only', answer: (request) => new Promise(() => resolve(request)) })
  const result = host.call('encoding_run', { command: 'true', ...escalation })
  const { signal } = await asked
  await host.unload()
  assert.match((await result).text, /was unloaded/)
  assert.ok(signal.aborted)
})

test('nothing runs unconfined when the sandbox is missing or broken', async () => {
  await using host = await startHost({ mode: 'workspace-write', without: ['sandbox-local'] })
  const run = () => host.call('encoding_run', { command: 'touch ran' })
  assert.match((await run()).text, /refusing to run the command unconfined/)

  const { SandboxUnavailableError } = await importHost('@deepseek-ai/dsh-sandbox')
  const sandbox = { confine: () => Promise.reject(new SandboxUnavailableError('workspace-write')) }
  host.ctx.provide('sandbox', sandbox)
  assert.equal((await run()).error.info.code, 'SANDBOX_UNAVAILABLE')

  sandbox.confine = () => ({ argv: ['sh', '-c', 'echo "Runner: no namespaces" >&2; exit 1'], runnerFailureRules: [{ fatalSignatures: ['runner: '] }] })
  assert.match((await run()).text, /unavailable \(Runner: no namespaces\)/)
  assert.ok(!existsSync(join(host.workspace, 'ran')))
})
