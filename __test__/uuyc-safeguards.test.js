// Consent and passwords, in the cases where a slip would go unnoticed.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { startRemoteHost } from './support/remote-host.js'

const ACTIONS = [['list_sessions'], ['exec', { command: '1' }]]

test('a question that was rejected or left unanswered is asked again', async (t) => {
  const { host, standIn, uuyc } = await startRemoteHost(t, { mode: 'workspace-write' })
  for (const answer of ['rejected', 'cancelled', undefined, 'rejected']) {
    host.answer = answer
    assert.match((await uuyc('exec', { command: '1' })).text, /nothing was done/)
  }
  assert.equal(host.asked.length, 4)
  assert.deepEqual(await standIn.allSessions(), [])
})

test('no part of a password is typed if the rest would reach the shell', async (t) => {
  const { standIn, uuyc } = await startRemoteHost(t, { credentials: { UUYC_PASSWORD: 'right\rhostname' }, standIn: { device: { password: 'right' } } })
  for (const [action, args] of ACTIONS) assert.match((await uuyc(action, args)).text, /control character/)
  assert.deepEqual([standIn.passwords(), standIn.typed()], [[], ''])
})

test('a password that the CLI prints back is masked', async (t) => {
  const standIn = { device: { password: 'correct horse' }, faults: { quotedPasswords: true } }
  const { uuyc } = await startRemoteHost(t, { credentials: { UUYC_PASSWORD: 'correct horse' }, standIn })
  for (const [action, args] of ACTIONS) {
    const result = await uuyc(action, args)
    assert.match(result.text, /did not expect \*\*\* here/)
    assert.doesNotMatch(JSON.stringify(result), /horse/)
  }
})
