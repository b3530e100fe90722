// The helper is plain files that are checked before they run, and it stops where a device says no.
import assert from 'node:assert/strict'
import { appendFileSync, cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, truncateSync, utimesSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, test } from 'node:test'
import { startHost } from './support/host.js'
import { assertRan, awaitFile, DIALECTS, nothingIsLeft, remoteFor } from './support/remote.js'
import { until } from './support/stand-in.js'
import { root } from './support/tools.js'

const REFUSALS = { constrainedLanguage: /constrained/i, groupPolicy: /execution policy/, antivirusOnFiles: /antivirus/i, quarantine: /antivirus/i }

const helperFolder = (remote) => remote.stored(readdirSync(remote.stored()).find((name) => /^helper-[0-9a-f]{10}$/.test(name)))
const scripts = (remote) => readdirSync(helperFolder(remote)).filter((name) => name.endsWith('.ps1'))

function assertIntact(remote) {
  for (const name of scripts(remote)) {
    assert.equal(readFileSync(join(helperFolder(remote), name), 'utf8'), readFileSync(join(root, 'helper', name), 'utf8'), name)
  }
}

function age(path) {
  const longAgo = new Date(Date.now() - 8 * 24 * 3600 * 1000)
  utimesSync(path, longAgo, longAgo)
}

describe('the helper', { concurrency: 2 }, () => {
  test('is saved as it is, opens again by one short line, and is replaced when damaged', async (t) => {
    const device = { executionPolicy: 'Restricted', restriction: 'antivirus', banner: 'Antivirus: 防病毒 is on, and blocks malicious content' }
    const remote = await remoteFor(t, { device, isNew: true })
    assertRan(await remote.exec('6 * 7'), '42\n')
    await until(() => scripts(remote).includes('prune.ps1'))
    await remote.reload()
    assertIntact(remote)
    if (process.platform !== 'win32') assert.equal(statSync(remote.stored()).mode & 0o777, 0o700)

    const before = remote.standIn.typed().length
    assertRan(await remote.exec('6 * 7'), '42\n')
    const [line, frames] = remote.standIn.typed().slice(before).split('\r')
    assert.ok(line.length < 700 && !/save:|~00:/.test(frames), line)

    const folder = helperFolder(remote)
    const plant = (name) => appendFileSync(join(folder, name), `\nNew-Item '${remote.path('ran')}'\n`)
    const damages = [
      () => ['worker.ps1', 'processes.ps1', 'prune.ps1'].forEach(plant),
      () => ['jobs.ps1', 'save.ps1'].forEach(plant),
      () => (truncateSync(join(folder, 'link.ps1'), 1000), rmSync(join(folder, 'host.ps1'))),
    ]
    for (const damage of damages) {
      await remote.reload()
      damage()
      assertRan(await remote.exec('6 * 7'), '42\n')
    }
    await remote.host.unload()
    await nothingIsLeft(remote)
    assertIntact(remote)
    assert.ok(!existsSync(remote.path('ran')))
    assert.deepEqual(readdirSync(remote.stored('jobs')), [])
  })

  test('serves two controllers at once, reads job records of version 1, and prunes what is old', async (t) => {
    const remote = await remoteFor(t, { isNew: true })
    cpSync(join(root, '__test__/fixtures/jobs-v1'), remote.stored('jobs'), { recursive: true })
    cpSync(remote.stored('jobs', 'x7k2m9qa'), remote.stored('jobs', 'aged0000'), { recursive: true })
    const [unused, recent] = ['helper-unused', 'helper-recent'].map((name) => remote.stored(name))
    for (const folder of [unused, recent]) {
      mkdirSync(folder)
      writeFileSync(join(folder, 'link.ps1'), '')
    }
    for (const path of [unused, remote.stored('jobs', 'aged0000')]) age(path)

    await using other = await startHost({ config: { cliPath: remote.standIn.cliPath } })
    const meet = (mine, theirs) => `$null = New-Item ${mine}; ${awaitFile(theirs)}; '${mine}'`
    const [ours, theirs] = await Promise.all([
      remote.exec(meet('one', 'two')),
      other.call('uuyc_terminal', { action: 'exec', target: remote.standIn.device.id, command: meet('two', 'one') }),
    ])
    assertRan(ours, 'one\n')
    assertRan(theirs.value, 'two\n')
    await other.unload()
    await until(() => !existsSync(unused) && readdirSync(remote.stored('jobs')).length === 2)
    assert.ok(existsSync(recent))

    const { jobs } = await remote.call('list_jobs')
    assert.deepEqual(
      jobs.map(({ remote_job, command, state, exitCode, startedAt }) => [remote_job, command.slice(0, 9), state, exitCode ?? null, startedAt]),
      [
        ['x7k2m9qa', "'安装完成'; [", 'exited', 3, '2027-01-05T09:30:00Z'],
        ['b4n8r1tz', 'setup.exe', 'lost', null, '2027-01-05T09:45:00Z'],
      ],
    )
    const { text, job } = await remote.host.follow((await remote.call('attach_job', { remote_job: 'x7k2m9qa' })).job_id)
    assert.ok(/安装完成/.test(text) && /警告/.test(text) && /exit code: 3/.test(job.detail), text)
    for (const remote_job of ['nosuch00', '../../..']) assert.match((await remote.call('attach_job', { remote_job })).text, /no job/)
  })

  for (const [index, [restriction, pattern]] of Object.entries(REFUSALS).entries()) {
    test(`stops with a clear error at ${restriction}`, async (t) => {
      const remote = await remoteFor(t, { dialect: DIALECTS[index % DIALECTS.length], device: { restriction }, isNew: true })
      const result = await remote.exec('1')
      assert.deepEqual([result.ok, result.timedOut], [false, false])
      assert.match(result.text, pattern)
      assert.equal(remote.standIn.typed().match(/function Start-Winshell/g).length, 1, 'it tried again')
      await nothingIsLeft(remote)
    })
  }
})

test('no script decodes, compiles or evaluates code, or sets a policy aside', () => {
  for (const name of readdirSync(join(root, 'helper'))) {
    const text = readFileSync(join(root, 'helper', name), 'utf8')
    assert.doesNotMatch(text, /Invoke-Expression|\biex\b|Add-Type|Bypass|EncodedCommand|scriptblock\]::Create/i, name)
  }
})
