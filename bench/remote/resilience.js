// Times what a bad link and other traffic do to a call, on the reference link.
import assert from 'node:assert/strict'
import { existsSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { isAlive } from '../../__test__/support/commands.js'
import { assertRan, awaitFile, native } from '../../__test__/support/remote.js'
import { until } from '../../__test__/support/stand-in.js'
import { randomBytes } from './inputs.js'
import { median, seconds } from './timing.js'

const KB = 1024

export async function measureResilience(remote) {
  const results = {}
  for (const [name, measure] of Object.entries({ known, drop, line, stop, beside })) results[name] = await measure(remote)
  return results
}

/** A new dsh, on a device that has the helper. */
function known(remote) {
  return median(3, async () => {
    await remote.reload()
    return seconds(async () => assertRan(await remote.exec('1'), '1\n'))
  })
}

/** From a drop that kills the terminal, during which the command ends, to its result. */
function drop(remote) {
  return median(3, async (round) => {
    const running = remote.exec(`$null = New-Item up-${round}; ${awaitFile(`go-${round}`)}; 1`)
    await remote.appears(`up-${round}`)
    return seconds(async () => {
      await remote.standIn.cut({ kill: true })
      remote.touch(`go-${round}`)
      assertRan(await running, '1\n')
    })
  })
}

async function line(remote) {
  const command = `0..4 | ForEach-Object { ${awaitFile('line-$_')}; $null = New-Item "written-$_"; "line $_" }`
  const { job_id } = await remote.exec(command, { run_in_background: true })
  return median(5, async (round) => {
    await sleep(700)
    remote.touch(`line-${round}`)
    await remote.host.follow(job_id, new RegExp(`line ${round}`))
    return (Date.now() - statSync(remote.path(`written-${round}`)).mtimeMs) / 1000
  })
}

/** Runs `measure` while a transfer that is too large to finish is under way. */
async function during(remote, action, source, measure) {
  writeFileSync(source, randomBytes(4096 * KB, action))
  const transfer = new AbortController()
  const copying = remote.call(action, { local_path: action, remote_path: action, timeout_ms: 86_400_000 }, transfer)
  await sleep(8000)
  const result = await measure()
  transfer.abort()
  assert.ok((await copying).isError, 'the transfer was over too soon')
  return result
}

function stop(remote) {
  return during(remote, 'upload', join(remote.host.workspace, 'upload'), () =>
    median(3, async (round) => {
      const [call, file] = [new AbortController(), `pid-${round}`]
      const running = remote.exec(native(`fs.writeFileSync('${file}', String(process.pid)); setInterval(Object, 99)`), {}, call)
      const pid = await until(() => existsSync(remote.path(file)) && Number(remote.read(file)))
      await sleep(1000)
      call.abort()
      return seconds(() => until(() => !isAlive(pid))).finally(() => running)
    }),
  )
}

function beside(remote) {
  return during(remote, 'download', remote.path('download'), () => median(7, () => seconds(async () => assertRan(await remote.exec('1'), '1\n'))))
}
