// The terminal misbehaves, fails or dies: no byte is wrong, nothing runs twice, nothing is left behind.
import assert from 'node:assert/strict'
import { createHash } from 'node:crypto'
import { describe, test } from 'node:test'
import { assertRan, COUNT_RUN, DIALECTS, native, nothingIsLeft, opens, remoteFor } from './support/remote.js'
import { until } from './support/stand-in.js'

const NOISE = createHash('shake256', { outputLength: 15_000 }).digest('base64')

const FAULTS = {
  'a damaged screen': { tornFrames: 0.3, blankedCharacters: 0.3, interruptedRepaints: 0.3, silentClears: true, splitFrames: true },
  'lost input': { truncatedBursts: true, lateTails: 0.2, droppedLineStarts: 0.2 },
  'odd banners': { english: true, cursorQuery: true, progressOnStdout: true, errorsExitZero: true },
}

/** What each failure's message must mention. */
const FAILURES = {
  clientTooOld: /handshake|version/i,
  hostTooOld: /handshake|version/i,
  peerConnection: /handshake/i,
  bridgeUnavailable: /shell/i,
  streamer9012: /9012/,
  controlUnavailable: /control connection unavailable/,
  alreadyAttached: /attached/,
  sessionExists: /409/,
  controlled: /controlled/,
  invalidOpenResponse: /handshake|version/i,
  unsupportedSystem: /Windows|system/,
  nobodyLoggedOn: /(log|sign)\w* (on|in)/i,
  linkLost: /link|connection/i,
}

for (const dialect of DIALECTS) {
  describe(`dialect ${dialect}`, () => {
    for (const [name, faults] of Object.entries(FAULTS)) {
      test(`a command runs once and its output is exact, despite ${name}`, async (t) => {
        const remote = await remoteFor(t, { dialect, faults, isNew: true })
        assertRan(await remote.exec(`${COUNT_RUN}; '${NOISE}'`), `${NOISE}\n`)
        assert.equal(remote.read('runs'), 'x')
      })
    }

    test('a link that died while idle is reopened', async (t) => {
      const remote = await remoteFor(t, { dialect })
      assertRan(await remote.exec('1'), '1\n')
      assert.equal(await remote.standIn.cut(), 1)
      assertRan(await remote.exec(`${COUNT_RUN}; 2`), '2\n')
      assert.equal(remote.read('runs'), 'x')
    })

    test('when another process takes the terminal, we say so and leave it', async (t) => {
      const remote = await remoteFor(t, { dialect })
      const running = remote.exec(`${COUNT_RUN}; Start-Sleep 600`)
      await remote.appears('runs')
      await remote.standIn.displace()
      assert.match((await running).text, /another/)
      assert.equal(opens(remote).length, 1)
    })

    test('listing does not displace our terminal', async (t) => {
      const remote = await remoteFor(t, { dialect })
      const inSession = await remote.openSession()
      await inSession('$kept = 42')
      const listing = await remote.call('list_sessions')
      assert.ok(listing.text.includes(inSession.id), listing.text)
      assert.equal(listing.stale, dialect === 'A')
      assertRan(await inSession('$kept'), '42\n')
    })

    test('unloading ends our processes, and spares the session of another', async (t) => {
      const remote = await remoteFor(t, { dialect })
      const running = remote.exec(`${COUNT_RUN}; ${native('setInterval(() => {}, 99)')}`)
      await until(() => opens(remote).length)
      const theirs = await remote.standIn.addSession({ name: 'dsh-winshell-theirs' })
      await remote.appears('runs')
      await remote.openSession()
      await remote.host.unload()
      assert.ok(!(await running).ok)
      await until(async () => (await remote.standIn.processes()).every(({ session }) => session === theirs))
      await until(async () => (await remote.standIn.sessions()).length === 1)
      assert.equal((await remote.standIn.sessions())[0].id, theirs)
    })

    test('idleness ends the session and the terminal', async (t) => {
      const remote = await remoteFor(t, { dialect, config: { sessionIdleTtlMs: 500 } })
      const inSession = await remote.openSession()
      await nothingIsLeft(remote)
      assert.match((await inSession('1')).text, /session/)
      assertRan(await remote.exec('Start-Sleep 2; 1'), '1\n')
    })

    test('a failed handshake is retried, then tried through cmd, in the same language', async (t) => {
      const remote = await remoteFor(t, { dialect })
      await remote.standIn.fail('peerConnection', { shell: 'powershell' })
      assertRan(await remote.exec('6 * 7'), '42\n')
      const shells = opens(remote).map(({ argv }) => argv[argv.indexOf('--shell') + 1])
      assert.deepEqual(shells, ['powershell', 'powershell', 'cmd'])
      await remote.host.unload()
      await nothingIsLeft(remote)
    })

    test("each failure to open is named, and an unknown one keeps the CLI's words", async (t) => {
      const remote = await remoteFor(t, { dialect })
      for (const [failure, pattern] of [...Object.entries(FAILURES), [{ text: 'Error: 月亮太圆' }, /月亮太圆/]]) {
        await remote.standIn.fail(failure)
        const result = await remote.exec('1')
        assert.equal(result.ok, false, result.text)
        assert.match(result.text, pattern)
        await remote.standIn.recover()
      }
    })

  })
}

test('a process that a finished command detached outlives that command, and the timeout of the next', async (t) => {
  const remote = await remoteFor(t)
  const inSession = await remote.openSession()
  const detach = `(Start-Process '${process.execPath}' '-e setInterval(Object,99)' -PassThru).Id`
  const pids = [Number((await remote.exec(detach)).stdout), Number((await inSession(detach)).stdout)]
  assert.ok((await inSession('Start-Sleep 600', { timeout_ms: 1000 })).timedOut)
  await remote.call('kill_session', { session_id: inSession.id })
  assertRan(await remote.exec('Start-Sleep 2'), '')
  const running = (await remote.standIn.processes()).map(({ pid }) => pid)
  assert.deepEqual(pids.filter((pid) => running.includes(pid)), pids)
})

test('the rate limit is waited out', async (t) => {
  const remote = await remoteFor(t)
  await remote.standIn.fail('rateLimit', { times: 1 })
  assertRan(await remote.exec('1'), '1\n')
  const [refused, accepted] = opens(remote)
  assert.ok(accepted.at - refused.at >= 5000)
})
