import assert from 'node:assert/strict'
import { test } from 'node:test'
import { Config } from '../index.js'
import { startHost } from './support/host.js'
import { withCommands } from './support/slash-commands.js'

const validate = (config) => Config['~standard'].validate(config)
const names = (host) => host.ctx.tools.schemas().map(({ name }) => name).filter((name) => !name.startsWith('job_')).toSorted()

test('a row may have no config, or every key', () => {
  assert.deepEqual(validate(undefined), { value: {} })
  const config = {
    cliPath: '',
    defaultShell: 'CMD',
    execTimeoutMs: '5000',
    controlTimeoutMs: 15_000,
    sessionIdleTtlMs: 600_000,
    password: '',
    handshakeRetries: 0,
    handshakeBackoffMs: 0,
    passwordEnv: 'office_password',
    devicePasswordEnv: { 书房: 'STUDY_SECRET' },
    trustedDevices: ['书房'],
    fixBuiltinShell: false,
    codePages: { ansi: 1252, oem: '850' },
  }
  assert.equal(validate(config).issues, undefined)
})

for (const [key, value, expected] of [
  ['defaultShell', 'fish', /one of powershell, cmd, bash/],
  ['execTimeoutMs', -1, /positive number/],
  ['controlTimeoutMs', Number.NaN, /positive number/],
  ['sessionIdleTtlMs', Infinity, /positive number/],
  ['handshakeRetries', 1.5, /whole number/],
  ['password', 314_159, /in quotes/],
  ['passwordEnv', 'UUYC_PWD_314159', /PASSWORD, SECRET, TOKEN or KEY/],
  ['devicePasswordEnv', { pc: 'PASSWD_314159' }, /PASSWORD, SECRET, TOKEN or KEY/],
  ['trustedDevices', 'pc', /a list/],
  ['fixBuiltinShell', 'maybe', /true or false/],
  ['codePages', { ansi: 936, oem: 1 }, /known pages/],
  ['trustedDevice', ['pc'], /unknown name.*trustedDevices/],
]) {
  test(`bad ${key} is named, with what was expected, and no secret`, () => {
    const [{ message, path }] = validate({ [key]: value }).issues
    assert.deepEqual(path, [key])
    assert.match(message, expected)
    assert.doesNotMatch(message, /314159/)
  })
}

test('uuyc_terminal is offered on Windows, and elsewhere when there is a CLI', async () => {
  await using host = await startHost()
  assert.equal(names(host).includes('uuyc_terminal'), process.platform === 'win32')
  await host.unload()
  assert.deepEqual(names(host), [])
  await host.load({ cliPath: 'uuyc-cli' })
  assert.deepEqual(names(host), ['encoding_convert', 'encoding_decode', 'encoding_run', 'uuyc_terminal', 'winshell_input'])
})

test('beside an older plugin, the other tools load and the user is told which to remove', async (t) => {
  const warn = t.mock.method(console, 'warn', () => {})
  await using host = await startHost({ config: null })
  const output = { schema: {}, render: () => [] }
  host.ctx.tools.register({ name: 'uuyc_terminal', description: 'Older', parameters: {}, output, execute: () => 1 })
  await host.load({ cliPath: 'uuyc-cli' })
  assert.match(warn.mock.calls[0].arguments[0], /Remove dsh-uuyc/)
  assert.equal((await host.call('encoding_run', { command: 'echo hi' })).value.stdout, 'hi\n')
})

test('the system prompt says when to use each tool', async () => {
  await using host = await startHost({ config: { cliPath: 'uuyc-cli' } })
  assert.match(JSON.stringify(await host.ctx.systemPrompt.assemble({})), /Use encoding_run.*encoding_decode.*uuyc_terminal/)
})

test('calls and results show as terminal cards, whatever the arguments', async () => {
  await using host = await startHost({ config: { cliPath: 'uuyc-cli' } })
  const [run, remote] = ['encoding_run', 'uuyc_terminal'].map((name) => host.ctx.tools.get(name))
  assert.deepEqual(run.presentCall({ command: 'dir', workdir: 'src' }), { card: 'terminal', title: 'dir', cwd: 'src' })
  assert.deepEqual(remote.presentCall({ action: 'exec', target: 'pc', command: 'dir' }), { card: 'terminal', title: 'dir', description: 'uuyc exec → pc' })
  assert.deepEqual(run.presentResult({}, { content: [{ type: 'text', text: 'hi\n[exit code: -1]' }], isError: false }), { card: 'terminal', output: 'hi', exitCode: -1 })
  for (const args of [undefined, null, '{', [], { command: 1 }]) {
    assert.deepEqual([run.presentCall(args).card, remote.presentCall(args).card], ['terminal', 'generic'])
  }
})

test('arguments nested without end are refused, not followed', async () => {
  await using host = await startHost()
  const args = {}
  args.command = args
  const exec = { signal: new AbortController().signal }
  await assert.rejects(host.ctx.tools.get('encoding_run').execute(args, exec), /invalid command: expected a string/)
})

test('the schema describes every key that is read, and its defaults are a valid config', () => {
  const [{ message }] = validate({ unknown: 1 }).issues
  assert.deepEqual(Object.keys(Config.dict), message.split('expected one of ')[1].split(', '))
  assert.ok(Object.values(Config.dict).every(({ meta }) => meta.description))
  const defaults = Config({})
  assert.deepEqual([defaults.fixBuiltinShell, defaults.execTimeoutMs, validate(defaults).issues], [true, 120_000, undefined])
})

test('/winshell doctor says which features are on, and why one is off', async () => {
  await using host = await withCommands({ config: { fixBuiltinFiles: false }, without: ['jobs-local', 'tool-jobs'] })
  const { text } = await host.type('/winshell Doctor ')
  assert.match(text, /^ok +dsh's shell +on: /m)
  assert.match(text, /^ok +dsh's files +off: the config says fixBuiltinFiles: false/m)
  assert.match(text, /^ok +jobs +off: this dsh has no jobs service/m)
  assert.match(text, /^ok +skill +on: /m)
  assert.deepEqual(await host.type('/winshell frobnicate'), { kind: 'error', text: 'Usage: /winshell doctor [device]' })
})
