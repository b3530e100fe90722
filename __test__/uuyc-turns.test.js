// Remote jobs and refusals in whole turns, on each release of dsh.
import assert from 'node:assert/strict'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { installedDsh, succeeded, VERSIONS } from './support/headless.js'
import { installHelper } from './support/remote.js'
import { createStandIn } from './support/stand-in.js'

for (const version of VERSIONS) {
  test(`dsh ${version}: a job outlives dsh, and a subagent is told that nobody could be asked`, async (t) => {
    const [dsh, standIn] = [await installedDsh(t, { version }), await createStandIn()]
    t.after(standIn.dispose)
    installHelper(standIn)
    dsh.configure({ cliPath: standIn.cliPath })
    const remote = (action, args) => ['uuyc_terminal', { action, target: standIn.device.name, ...args }]
    const turn = async (script) => succeeded(await dsh.turn(script, { mode: 'workspace-write', answer: 'allowed-once' }))

    let remote_job
    await turn(async (call) => {
      assert.match((await call.subagent([remote('list_jobs')]))[0], /nobody could be asked.*trustedDevices: \[/)
      const command = "'begun'; while (!(Test-Path go)) { sleep -Milliseconds 50 }; '完成'; exit 4"
      remote_job = /remote_job (\w+)/.exec(await call(...remote('exec', { command, run_in_background: true })))[1]
    })
    writeFileSync(join(standIn.deviceDir(), 'go'), 'a = 1\n')
    await turn(async (call) => {
      const [job_id] = /winshell-\w+/.exec(await call(...remote('attach_job', { remote_job })))
      assert.match(await call('job_output', { job_id, wait: true }), /begun\n完成\n[^]*exit code: 4/)
      assert.match(await call(...remote('read_file', { remote_path: 'go' })), /^1: a = 1$/m)
    })
  })
}
