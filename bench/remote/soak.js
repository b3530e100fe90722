// Runs many commands while the link stalls and drops every few seconds, and counts what went wrong.
//
//   npm run bench -- remote --soak 1000
import { createHash } from 'node:crypto'
import { existsSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { nothingIsLeft, opens, startRemote } from '../../__test__/support/remote.js'

const SESSIONS = 3
/** One command in so many is an `exec`, which costs the device a PowerShell of its own. */
const EXEC_EVERY = 8
const DAMAGE = { tornFrames: 0.1, blankedCharacters: 0.1, interruptedRepaints: 0.1, truncatedBursts: true, lateTails: 0.1 }

/** A number below `limit` that depends only on `seed`. */
const roll = (seed, limit) => createHash('sha256').update(seed).digest().readUInt32LE() % limit

export async function soak(count) {
  const remote = await startRemote({ link: { roundTripMs: 100, openMs: 500 }, faults: DAMAGE })
  const { standIn } = remote
  const faults = {
    drops: () => standIn.cut({ failure: null }),
    'drops that kill the terminal': () => standIn.cut({ kill: true }),
    stalls: () => standIn.stall({ outage: true }).then(() => sleep(1500)).then(() => standIn.resume()),
    'spells offline': () => standIn.goOffline().then(() => sleep(1000)).then(() => standIn.goOnline()),
  }
  const tally = { commands: 0, 'wrong or unknown results': 0, 'not run exactly once': 0, 'sessions that lost count': 0 }
  let next = 0

  async function work(inSession) {
    let ranInSession = 0
    while (next < count) {
      const number = next++
      const [lines, code, isExec] = [1 + roll(`lines ${number}`, 400), number % 7, number % EXEC_EVERY === 0]
      const command = `Add-Content run-${number} x -NoNewline; $counted++; 1..${lines} | % { "第 $_ 行  ${number}" }; exit ${code}`
      const result = await (isExec ? remote.exec : inSession)(command)
      const expected = Array.from({ length: lines }, (_, line) => `第 ${line + 1} 行  ${number}\n`).join('')
      const isRight = result.stdout === expected && result.exitCode === code
      if (!isRight) console.error(`command ${number}: ${result.text.slice(-400)}`)
      ranInSession += Number(!isExec)
      tally.commands += 1
      tally['wrong or unknown results'] += Number(!isRight)
      tally['not run exactly once'] += Number(!existsSync(remote.path(`run-${number}`)) || remote.read(`run-${number}`) !== 'x')
    }
    tally['sessions that lost count'] += Number((await inSession('[int] $counted')).stdout !== `${ranInSession}\n`)
  }

  async function strike() {
    for (let round = 0; await sleep(2000 + roll(`pause ${round}`, 4000), next < count); round++) {
      const [name, fault] = Object.entries(faults)[roll(`fault ${round}`, 4)]
      await fault()
      tally[name] = (tally[name] ?? 0) + 1
    }
  }

  try {
    const sessions = await Promise.all(Array.from({ length: SESSIONS }, () => remote.openSession()))
    const start = performance.now()
    await Promise.all([...sessions.map(work), strike()])
    Object.assign(tally, { 'terminals opened': opens(remote).length, seconds: Math.round((performance.now() - start) / 1000) })
    await remote.host.unload()
    await nothingIsLeft(remote)
    return tally
  } finally {
    await remote.close()
  }
}
