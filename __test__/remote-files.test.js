// upload and download move any bytes under any name, or leave the destination as it was.
import assert from 'node:assert/strict'
import { createHash } from 'node:crypto'
import { existsSync, mkdirSync, readdirSync, readFileSync, truncateSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { after, before, describe, test } from 'node:test'
import { DIALECTS, startRemote } from './support/remote.js'

const noise = (length, seed = '') => createHash('shake256', { outputLength: length }).update(seed).digest()

const FILES = {
  empty: Buffer.alloc(0),
  "中文 😀 [1] it's $x `n; & %PATH%.bin": noise(5000),
  '-text.txt': Buffer.from('\ufeffone\r\ntwo\n\0'.repeat(50_000)),
}

/** So little gets through that a short call must run out of time. */
const NARROW = { inputBytesPerSecond: 2000, outputBytesPerSecond: 4000 }
const WIDE = { inputBytesPerSecond: 64_000, outputBytesPerSecond: null }
const TOO_MUCH = { upload: 50_000, download: 200_000 }

for (const [dialect, action] of DIALECTS.flatMap((each) => [[each, 'upload'], [each, 'download']])) {
  describe(`${action} in dialect ${dialect}`, () => {
    let remote, source, destination
    const copy = (name, args) => remote.call(action, { local_path: name, remote_path: name, ...args })
    const arrived = (name, bytes) => assert.ok(readFileSync(destination(name)).equals(bytes), `${name} differs`)

    before(async () => {
      remote = await startRemote({ dialect, config: { execTimeoutMs: 900_000 }, faults: { tornFrames: 0.1, blankedCharacters: 0.1 } })
      const local = (name) => join(remote.host.workspace, name)
      ;[source, destination] = action === 'upload' ? [local, remote.path] : [remote.path, local]
    })
    after(() => remote.close())

    test('any bytes, any name', async () => {
      for (const [name, bytes] of Object.entries(FILES)) {
        writeFileSync(source(name), bytes)
        const result = await copy(name)
        assert.ok(result.ok, result.text)
        assert.equal(result.sha256, createHash('sha256').update(bytes).digest('hex'))
        arrived(name, bytes)
      }
    })

    test('a file is replaced only with overwrite', async () => {
      writeFileSync(source('taken'), 'new')
      writeFileSync(destination('taken'), 'old')
      assert.match((await copy('taken')).text, /overwrite/)
      arrived('taken', Buffer.from('old'))
      assert.ok((await copy('taken', { overwrite: true })).ok)
      arrived('taken', Buffer.from('new'))
    })

    test('a missing file, a folder onto a file and a huge file are refused', async () => {
      mkdirSync(source('folder'))
      writeFileSync(destination('folder'), 'old')
      assert.match((await copy('folder', { overwrite: true })).text, /a file at one end and a folder at the other/)
      arrived('folder', Buffer.from('old'))
      writeFileSync(source('huge'), '')
      truncateSync(source('huge'), 2 ** 31)
      for (const [name, pattern] of [['missing', /missing/], ['huge', /limit|at most/]]) {
        const result = await copy(name)
        assert.ok(!result.ok && !existsSync(destination(name)))
        assert.match(result.text, pattern)
      }
    })

    test('out of time, the destination is untouched and the same call carries on', async () => {
      const bytes = noise(TOO_MUCH[action])
      for (const side of [source, destination]) mkdirSync(side('slow'))
      writeFileSync(source('slow/file'), bytes)
      writeFileSync(destination('slow/file'), 'old')
      await remote.standIn.set({ link: NARROW })
      const first = await copy('slow/file', { overwrite: true, timeout_ms: 8000 })
      await remote.standIn.set({ link: WIDE })
      assert.deepEqual([first.ok, first.timedOut], [false, true])
      arrived('slow/file', Buffer.from('old'))

      const second = await copy('slow/file', { overwrite: true })
      assert.ok(second.resumedFrom > 0, second.text)
      arrived('slow/file', bytes)
      assert.deepEqual(readdirSync(destination('slow')), ['file'])
    })

    test('a file that changed since the last attempt is not mixed with it', async () => {
      writeFileSync(source('changing'), noise(TOO_MUCH[action], 'one'))
      await remote.standIn.set({ link: NARROW })
      assert.equal((await copy('changing', { timeout_ms: 2500 })).ok, false)
      await remote.standIn.set({ link: WIDE })
      writeFileSync(source('changing'), noise(TOO_MUCH[action], 'two'))
      assert.ok((await copy('changing')).ok)
      arrived('changing', noise(TOO_MUCH[action], 'two'))
    })
  })
}
