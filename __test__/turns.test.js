// Whole turns of the packed plugin, on each release of dsh, with and without its web app.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { printCommand } from './support/commands.js'
import { installedDsh, succeeded, VERSIONS } from './support/headless.js'
import { createStandIn } from './support/stand-in.js'

const GBK = '中文\n[encoding: gbk (auto-detected)]\n[exit code: 0]'

for (const version of VERSIONS) {
  test(`dsh ${version}`, async (t) => {
    const dsh = await installedDsh(t, { version })
    const command = printCommand(dsh.workspace, 'd6d0cec40a')

    await t.test('gives the tools to an agent and its subagent, and asks the user before a device is used', async (t) => {
      const standIn = await createStandIn()
      t.after(standIn.dispose)
      dsh.configure({ cliPath: standIn.cliPath })
      const script = async (call) => {
        assert.equal(await call('encoding_run', { command }), GBK)
        assert.deepEqual(await call.subagent([['encoding_run', { command }]]), [GBK])
        const remote = await call('uuyc_terminal', { action: 'exec', target: standIn.device.name, command: '"远程 😀 " + 6 * 7; exit 5' })
        assert.match(remote, /^远程 😀 42\n(.*\n)*\[exit code: 5\]$/m)
      }
      const { asked } = succeeded(await dsh.turn(script, { answer: 'allowed-once' }))
      assert.equal(asked.length, 1)
      assert.match(asked[0], /书房台式机/)
      assert.deepEqual(await standIn.sessions(), [], 'dsh left a terminal open when it ended')
    })

    await t.test('runs `doctor` through `dsh plugin exec`', async (t) => {
      const standIn = await createStandIn()
      t.after(standIn.dispose)
      const { stdout } = succeeded(await dsh.run(['plugin', '--profile', 'headless', 'exec', 'dsh-winshell', 'doctor', '--cli-path', standIn.cliPath]))
      assert.match(stdout, /^ok +binary +dsh-winshell/m)
      assert.ok(stdout.includes(standIn.cliPath), stdout)
    })
  })

  test(`the web profile of dsh ${version} has the tools`, async (t) => {
    const dsh = await installedDsh(t, { version, profile: 'web' })
    const { results } = succeeded(await dsh.turn([['encoding_run', { command: printCommand(dsh.workspace, 'd6d0cec40a') }]], { preset: 'standard' }))
    assert.deepEqual(results, [GBK])
  })
}
