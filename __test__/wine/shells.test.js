// Which shells are found and named on Windows. Real machines have their own Git, so this is Wine's alone.

import assert from 'node:assert/strict'
import { execFileSync, spawnSync } from 'node:child_process'
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { homedir, tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { after, test } from 'node:test'
import { native } from '../../shim/native.js'
import { startHost } from '../support/host.js'
import { root } from '../support/tools.js'

const folder = mkdtempSync(join(tmpdir(), 'winshell-'))
after(() => rmSync(folder, { recursive: true, force: true, maxRetries: 20 }))

function program(path) {
  const file = join(folder, path)
  mkdirSync(dirname(file), { recursive: true })
  writeFileSync(file, '')
  return file
}

/** The bash that the doctor tries, with only the folders of these dummy programs on PATH. */
function bashWith(...programs) {
  const others = Object.entries(process.env).filter(([name]) => name.toUpperCase() !== 'PATH')
  const env = { ...Object.fromEntries(others), PATH: programs.map(dirname).join(';') }
  const { stdout } = spawnSync(process.execPath, [join(root, 'bin/dsh-winshell.js'), 'doctor'], { env, encoding: 'utf8' })
  return /^\S+ +bash +(not installed|.*?bash\.exe)/m.exec(stdout)[1].replace(/^~/, homedir())
}

test('bash is the one beside Git, and never the one on PATH', () => {
  const [launcher, bash] = [program('WindowsApps/bash.exe'), program('Git/bin/bash.exe')]
  assert.equal(bashWith(launcher), 'not installed')
  assert.equal(bashWith(launcher, program('Git/cmd/git.exe')), bash)
  assert.equal(bashWith(launcher, program('Git/mingw64/bin/git.exe')), bash)
})

test("the hints on dsh's own tools name what Windows has", () => {
  const plugin = new (native().Plugin)({})
  assert.match(plugin.hinted({ agent: 'agent', tool: 'read', text: 'invalid UTF-8', isError: true }), /encoding_run and `type`\]$/)
  // Wine's set-up has PowerShell 7 on PATH.
  assert.match(plugin.hinted({ agent: 'agent', tool: 'pwsh', text: '\uFFFD\uFFFD\uFFFD\uFFFD' }), /encoding_run and shell "pwsh"/)
})

test('scripts run under the default execution policy, and a policy that the user chose stays', async (t) => {
  await using host = await startHost()
  const run = async (command) => (await host.call('encoding_run', { command, shell: 'powershell' })).value.stdout
  writeFileSync(join(host.workspace, 'mine.ps1'), '$env:PSExecutionPolicyPreference')
  assert.equal(await run('./mine.ps1'), 'RemoteSigned\n')

  const key = String.raw`HKCU\Software\Microsoft\PowerShell\1\ShellIds\Microsoft.PowerShell`
  execFileSync('reg.exe', ['add', key, '/v', 'ExecutionPolicy', '/d', 'Unrestricted', '/f'])
  t.after(() => execFileSync('reg.exe', ['delete', key, '/f']))
  assert.equal(await run('"[$env:PSExecutionPolicyPreference]"'), '[]\n')
})

test('a Group Policy that forbids script files stops scripts, and no command', async (t) => {
  await using host = await startHost()
  const key = String.raw`HKCU\Software\Policies\Microsoft\PowerShellCore`
  execFileSync('reg.exe', ['add', key, '/v', 'EnableScripts', '/t', 'REG_DWORD', '/d', '0', '/f'])
  t.after(() => execFileSync('reg.exe', ['delete', key, '/f']))
  writeFileSync(join(host.workspace, 'mine.ps1'), "'ran'")
  const { value } = await host.call('encoding_run', { command: '[pscustomobject]@{ a = 1 }; ./mine.ps1', shell: 'powershell' })
  assert.deepEqual([value.stdout.trim(), value.exitCode], ['a\n-\n1', 1])
  assert.match(value.stderr, /mine\.ps1 cannot be loaded/)
})
