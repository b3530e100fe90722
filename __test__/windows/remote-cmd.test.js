// cmd on a device follows the same rules as here, in a session too.

import assert from 'node:assert/strict'
import { writeFileSync } from 'node:fs'
import { after, test } from 'node:test'
import { assertRan, startRemote } from '../support/remote.js'
import { until } from '../support/stand-in.js'

const remote = await startRemote({ dialect: 'B' })
after(() => remote.close())
const inSession = await remote.openSession({ shell: 'cmd' })
writeFileSync(remote.path('tool.cmd'), '@echo [%*]\r\n@set SET_BY_TOOL=%1\r\n@exit /b %2\r\n')

test('a script goes on after a batch file, and the session keeps what that set', async () => {
  assertRan(await inSession('set N=2\ntool a 0\ntool b%N% 3'), '[a 0]\n[b2 3]\n', { exitCode: 3 })
  assertRan(await inSession('echo %SET_BY_TOOL%& tool c 4'), 'b2\n[c 4]\n', { exitCode: 4 })
  assert.doesNotMatch((await inSession('set')).stdout, /^(_W\d|_WCALL|WINSHELL_BATCH)/m)
})

test("a line's exit code is its last command's, whether or not that sets the error level", async () => {
  for (const command of ['rd no-such\\folder', 'echo x> no-such\\file', 'rem\nrd no-such\\folder']) {
    assert.notEqual((await inSession(command)).exitCode, 0, command)
  }
  assertRan(await inSession('tool d 5 >nul& echo fine'), 'fine\n')
})

test('a timeout ends the tree, and the session lives on', async () => {
  await inSession('set KEPT=yes')
  const result = await inSession('node -e "console.log(process.pid); setInterval(Object, 99)" | findstr .', { timeout_ms: 5000 })
  assert.deepEqual([result.timedOut, Boolean(result.stateLost)], [true, false], result.text)
  await until(async () => (await remote.standIn.processes()).every(({ name }) => !/node|findstr/i.test(name)))
  assertRan(await inSession('echo %KEPT%'), 'yes\n')
})

test('a network directory is refused', async () => {
  // cmd takes this kind of path for a network one, and it needs no share.
  const { stdout, stderr, exitCode } = await remote.exec('cd', { shell: 'cmd', workdir: `\\\\?\\${remote.path('.')}` })
  assert.deepEqual([stdout, exitCode], ['', 1])
  assert.match(stderr, /cmd cannot work in the network directory/)
})
