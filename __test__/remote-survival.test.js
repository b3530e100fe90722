// Work on a device outlasts its terminal, and says truly when it could not.
import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import { createHash } from 'node:crypto'
import { existsSync, writeFileSync } from 'node:fs'
import { describe, test } from 'node:test'
import { assertRan, awaitFile, COUNT_RUN, DIALECTS, native, nothingIsLeft, opens, remoteFor } from './support/remote.js'
import { until } from './support/stand-in.js'

const noise = (length) => `${createHash('shake256', { outputLength: length }).digest('base64')}\n`
const SHORT_GRACE_MS = 12_000
const BACKGROUND = { run_in_background: true }

/** Has `run` run a command while `mishap` happens. That is given a function that lets the command end. */
async function survives(remote, run, mishap) {
  const name = `gate-${opens(remote).length}-${Date.now()}`
  const running = run(`'before'; Add-Content ${name}-runs x -NoNewline; ${awaitFile(name)}; $null = New-Item ${name}-done; 'after'; exit 3`)
  await remote.appears(`${name}-runs`)
  await mishap(async () => {
    remote.touch(name)
    await remote.appears(`${name}-done`)
  })
  assertRan(await running, 'before\nafter\n', { exitCode: 3 })
  assert.equal(remote.read(`${name}-runs`), 'x')
}

describe('survival', { concurrency: 3 }, () => {
  for (const dialect of DIALECTS) {
    test(`${dialect}: a command and its session outlast drops and stalls`, async (t) => {
      const remote = await remoteFor(t, { dialect })
      const { standIn } = remote
      const inSession = await remote.openSession()
      await inSession('$kept = 42')
      for (const run of [remote.exec, inSession]) {
        await survives(remote, run, (release) => standIn.cut({ failure: null, kill: run === inSession }).then(release))
      }
      await survives(remote, remote.exec, (release) => standIn.stall().then(release).then(() => standIn.resume()))
      await standIn.cut({ kill: true })
      assertRan(await inSession('$kept'), '42\n')
      await remote.host.unload()
      await nothingIsLeft(remote)
    })
  }

  test('a stall that outlasts the link, and a device that goes offline, are waited out', async (t) => {
    const remote = await remoteFor(t)
    const { standIn } = remote
    await survives(remote, remote.exec, async (release) => {
      await standIn.stall({ outage: true })
      await release()
      await until(() => opens(remote).length > 1)
      await standIn.resume()
    })
    await survives(remote, remote.exec, async (release) => {
      const count = opens(remote).length
      await standIn.goOffline()
      await release()
      await until(() => opens(remote).length > count + 1)
      await standIn.goOnline()
    })
  })

  test('a drop while output is being fetched loses none of it', async (t) => {
    const remote = await remoteFor(t, { link: { framesPerSecond: 10 } })
    const text = noise(150_000)
    writeFileSync(remote.path('noise'), text)
    const running = remote.exec(`${COUNT_RUN}; Get-Content noise`)
    await until(async () => /\b[1-9]\d\d,\S{90}/.test((await remote.standIn.sessions())[0]?.screen))
    await remote.standIn.cut({ kill: true })
    await remote.standIn.set({ link: { framesPerSecond: 50 } })
    assertRan(await running, text)
    assert.equal(remote.read('runs'), 'x')
    assert.equal(opens(remote).length, 2)
  })

  test('a background job streams across a drop, outlives dsh, and is found again', async (t) => {
    const remote = await remoteFor(t)
    const { host, standIn } = remote
    const command = `'第一'; ${awaitFile('second')}; '第二'; ${awaitFile('third')}; [Console]::In.ReadLine(); exit 4`
    const { job_id, remote_job } = await remote.exec(command, { ...BACKGROUND, interactive: true })
    assert.match((await host.follow(job_id, /第一/)).text, /^第一\n/)
    await standIn.cut({ kill: true })
    remote.touch('second')
    assert.match((await host.follow(job_id, /第二/)).text, /^第二\n/)

    await remote.reload()
    const { jobs } = await remote.call('list_jobs')
    assert.deepEqual(jobs.map((job) => [job.remote_job, job.command, job.state]), [[remote_job, command, 'running']])
    const attached = await remote.call('attach_job', { remote_job })
    remote.touch('third')
    assert.ok(!(await host.call('winshell_input', { job_id: attached.job_id, text: '第三\n' })).isError)
    const { text, job } = await host.follow(attached.job_id)
    assert.match(text, /^第一\n第二\n第三\n/)
    assert.match(job.detail, /exit code: 4/)
    await host.unload()
    await nothingIsLeft(remote)
  })

  test('after a restart the outcome is unknown, the command is not run again, and a session says so', async (t) => {
    const remote = await remoteFor(t)
    const inSession = await remote.openSession()
    const running = remote.exec(`'so far'; ${COUNT_RUN}; Start-Sleep 600`)
    await remote.appears('runs')
    await remote.standIn.restart()
    const result = await running
    assert.deepEqual([result.ok, result.outcomeUnknown], [false, true])
    assert.match(result.text, /restarted/)
    assert.match((await inSession('Remove-Item runs')).text, /state is lost/)
    assertRan(await inSession('Get-Content runs'), 'x\n')
  })

  test('out of reach for the grace, the outcome is unknown, the device stops the command, and it can be looked up', async (t) => {
    const remote = await remoteFor(t, { config: { reconnectGraceMs: SHORT_GRACE_MS } })
    const running = remote.exec(`'so far'; ${COUNT_RUN}; ${native('setInterval(() => {}, 99)')}`)
    await remote.appears('runs')
    await remote.standIn.goOffline()
    const { outcomeUnknown, remote_job, text } = await running
    assert.ok(outcomeUnknown && text.includes('attach_job') && text.includes(remote_job), text)
    await until(async () => (await remote.standIn.processes()).length === 0)

    await remote.standIn.goOnline()
    await remote.reload()
    const found = await remote.host.follow((await remote.call('attach_job', { remote_job })).job_id)
    assert.match(found.text, /^so far\n/)
    assert.equal((await remote.call('list_jobs')).jobs[0].state, 'stopped')
  })

  test('once its controller is killed, the device ends its command and the helper', async (t) => {
    const remote = await remoteFor(t)
    const config = { cliPath: remote.standIn.cliPath, reconnectGraceMs: SHORT_GRACE_MS }
    const call = { action: 'exec', target: remote.standIn.device.id, command: `${COUNT_RUN}; Start-Sleep 600` }
    const source = `const { startHost } = await import(${JSON.stringify(import.meta.resolve('./support/host.js'))})
      await (await startHost({ config: ${JSON.stringify(config)} })).call('uuyc_terminal', ${JSON.stringify(call)})`
    const controller = spawn(process.execPath, ['--input-type=module', '--eval', source], { env: { ...process.env, TMPDIR: remote.host.outside } })
    await remote.appears('runs')
    controller.kill('SIGKILL')
    await until(async () => (await remote.standIn.processes()).length === 0, 180_000)
  })

  test('where WMI is forbidden, jobs run inside the terminal, and results say so', async (t) => {
    const remote = await remoteFor(t, { device: { wmi: 'denied' } })
    const running = remote.exec(`${COUNT_RUN}; Start-Sleep 600`)
    await remote.appears('runs')
    await remote.standIn.cut({ kill: true })
    const result = await running
    assert.ok(result.outcomeUnknown, result.text)
    assert.equal(remote.read('runs'), 'x')
    // A drop that spares the terminal spares its jobs.
    await survives(remote, remote.exec, (release) => remote.standIn.cut().then(release))
    assert.match((await remote.exec('1', BACKGROUND)).text, /inside the terminal/)
  })

  test('the device enforces a timeout by itself, and a stop overtakes typing', async (t) => {
    const remote = await remoteFor(t)
    const forever = (name) => native(`require('fs').writeFileSync('${name}', String(process.pid)); setInterval(() => {}, 99)`)
    async function hasEnded(name) {
      const pid = await until(() => existsSync(remote.path(name)) && Number(remote.read(name)))
      return () => until(async () => (await remote.standIn.processes()).every((process) => process.pid !== pid))
    }
    const timed = remote.exec('[IO.File]::WriteAllText("timed", $PID); [Threading.Thread]::Sleep(-1)', { timeout_ms: 9000 })
    const timedEnds = await hasEnded('timed')
    await remote.standIn.stall({ outage: true })
    await timedEnds()
    await remote.standIn.resume()
    assert.ok((await timed).timedOut)

    const [victim, typist] = [new AbortController(), new AbortController()]
    const stopped = remote.exec(forever('stopped'), {}, victim)
    const stoppedEnds = await hasEnded('stopped')
    await remote.standIn.set({ link: { inputBytesPerSecond: 1700 } })
    const before = remote.standIn.typed().length
    const long = remote.exec(`${COUNT_RUN} # ${noise(600_000)}`, {}, typist)
    await until(() => remote.standIn.typed().length > before + 2000)
    victim.abort()
    await stoppedEnds()
    typist.abort()
    assert.ok((await stopped).isError && (await long).isError)
    assertRan(await remote.exec('Test-Path runs'), 'False\n')
  })

  test('on a downlink of 1 KB/s a large result is cut short, the session lives, and the rest can be fetched', async (t) => {
    const remote = await remoteFor(t, { link: { columns: 120, rows: 39 } })
    const inSession = await remote.openSession()
    const text = `head\n${noise(300_000)}tail\n`
    writeFileSync(remote.path('noise'), text)
    await remote.standIn.set({ link: { outputBytesPerSecond: 1000 } })
    const result = await inSession('$kept = 42; Get-Content noise; exit 5', { timeout_ms: 8000 })
    assert.deepEqual([result.ok, result.exitCode, result.cutShort, result.timedOut], [true, 5, true, false], result.text)
    assert.ok(result.stdout.startsWith('head\n') && result.stdout.endsWith('\ntail\n'))
    assertRan(await inSession('$kept'), '42\n')
    assert.equal(opens(remote).length, 1)

    await remote.standIn.set({ link: { outputBytesPerSecond: null } })
    const { job_id } = await remote.call('attach_job', { remote_job: result.remote_job })
    const rest = await remote.host.follow(job_id)
    assert.ok(rest.text.includes(text.slice(-5000)) && /exit code: 5/.test(rest.job.detail))
  })
})
