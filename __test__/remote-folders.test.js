// Whole folders, differences, paths and growing files.
import assert from 'node:assert/strict'
import { appendFileSync, existsSync, readdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { after, before, describe, test } from 'node:test'
import { noise, readTree, settings, withTyping, writeTree } from './support/remote-files.js'
import { startRemote } from './support/remote.js'

const TREE = {
  'a.txt': 'one',
  empty: '',
  '.hidden/x': 'two',
  'none/at all': null,
  "中文 [1]/it's $(exit) `n; & 100%.txt": '三',
  '%TEMP%/~': 'not a variable',
  '-deep/1/2/3/4/5': 'four',
}

let remote
const local = (name) => join(remote.host.workspace, name)
const sides = { upload: [local, (name) => remote.path(name)], download: [(name) => remote.path(name), local] }

async function copy(action, from, to, args) {
  const [local_path, remote_path] = action === 'upload' ? [from, to] : [to, from]
  return withTyping(remote.standIn, () => remote.call(action, { local_path, remote_path, ...args }))
}

before(async () => (remote = await startRemote({ config: { execTimeoutMs: 900_000 } })))
after(() => remote.close())

for (const [action, [source, destination]] of Object.entries(sides)) {
  describe(action, () => {
    const name = (word) => `${action}-${word}`

    test('a folder becomes the destination, and a repeat changes only what differs', async () => {
      const [from, to] = [name('tree'), `${name('new')}/parents/copy`]
      writeTree(source(from), TREE)
      const first = await copy(action, from, to)
      assert.deepEqual([first.ok, first.copied], [true, 6], first.text)
      assert.deepEqual(readTree(destination(to)), TREE)

      writeTree(source(from), { 'a.txt': 'ONE', 'b.txt': 'new' })
      writeTree(destination(to), { 'theirs.txt': 'kept' })
      const careful = await copy(action, from, `${to}/`)
      assert.deepEqual([careful.ok, careful.copied, careful.unchanged], [false, 1, 5], careful.text)
      assert.match(careful.text, /\[skipped: "a.txt" already exists.*overwrite/)
      assert.equal(readFileSync(destination(`${to}/a.txt`), 'utf8'), 'one')

      const second = await copy(action, from, to, { overwrite: true })
      assert.deepEqual([second.ok, second.copied, second.unchanged], [true, 1, 6], second.text)
      assert.deepEqual(readTree(destination(to)), { ...TREE, 'a.txt': 'ONE', 'b.txt': 'new', 'theirs.txt': 'kept' })
    })

    test('a thousand files are not named one by one to find the one that changed', async () => {
      const tree = Object.fromEntries(Array.from({ length: 1000 }, (_, at) => [`${at % 7}/${noise(6, `${at}`).toString('hex')}`, `file ${at}`]))
      writeTree(source(name('many')), tree)
      writeTree(destination(name('many')), { ...tree, [Object.keys(tree)[500]]: 'FILE 500' })
      const { text, copied, typed } = await copy(action, name('many'), name('many'), { overwrite: true })
      assert.equal(copied, 1, text)
      assert.ok(typed < 5000, `${typed} typed`)
      assert.deepEqual(readTree(destination(name('many'))), tree)
    })

    test('a file goes into a destination that ends in a slash or is a folder', async () => {
      writeFileSync(source(name('file')), 'text')
      writeTree(destination(name('box')), { old: null })
      for (const to of ['/old', '/made/']) assert.ok((await copy(action, name('file'), name('box') + to)).ok)
      assert.deepEqual(readTree(destination(name('box'))), { [`old/${name('file')}`]: 'text', [`made/${name('file')}`]: 'text' })
    })

    test('two identical calls at once both succeed, and leave no part behind', async () => {
      const bytes = noise(30_000)
      writeFileSync(source(name('twice')), bytes)
      const results = await Promise.all([1, 2].map(() => copy(action, name('twice'), `${name('pair')}/file`)))
      for (const { ok, text } of results) assert.ok(ok, text)
      assert.ok(readFileSync(destination(`${name('pair')}/file`)).equals(bytes))
      assert.deepEqual(readdirSync(destination(name('pair'))), ['file'])
    })

    test('a part file that has been left for a day is deleted, and none is ever copied', async () => {
      const [old, recent] = ['0', '1'].map((digit) => `.winshell-${digit.repeat(16)}.part`)
      writeTree(source(name('parts')), { file: 'text', [`.winshell-${'2'.repeat(16)}.part`]: 'half' })
      writeTree(destination(name('parts')), { [old]: 'half', [recent]: 'half', '.winshell-mine.part': 'mine' })
      for (const each of [old, '.winshell-mine.part']) utimesSync(destination(`${name('parts')}/${each}`), 1e9, 1e9)
      assert.ok((await copy(action, name('parts'), name('parts'))).ok)
      assert.deepEqual(readdirSync(destination(name('parts'))).toSorted(), [recent, '.winshell-mine.part', 'file'])
    })
  })
}

test('an upload over a file types only the difference', async () => {
  const lines = settings(4300)
  writeFileSync(remote.path('big.conf'), lines.join(''))
  for (const changes of [[2000], [3, 1500, 2900, 4299]]) {
    for (const at of changes) lines[at] = `changed = ${'x'.repeat(at % 50)} ${changes.length}\r\n`
    writeFileSync(local('big.conf'), lines.join(''))
    const { ok, text, typed } = await copy('upload', 'big.conf', 'big.conf', { overwrite: true })
    assert.ok(ok && remote.read('big.conf') === lines.join(''), text)
    assert.ok(typed < 10_000, `${typed} typed`)
  }
  assert.match((await copy('upload', 'big.conf', 'big.conf')).text, /already has these/)
})

test('variables and ~ are expanded, and nothing else in a path is evaluated', async () => {
  writeFileSync(local('note'), 'text')
  const [temp, home] = (await remote.exec('if ($env:TEMP) { $env:TEMP } else { [IO.Path]::GetTempPath() }; $HOME')).stdout.split('\n')
  const unique = `winshell-test-${process.pid}`
  for (const [start, folder] of [['%TEMP%\\1', temp], ['$env:TEMP\\2', temp], ['${env:TEMP}/3', temp]]) {
    const { remote_path, text } = await copy('upload', 'note', `${start}-${unique}`)
    assert.equal(join(dirname(remote_path), '.'), join(folder, '.').replace(/[\\/]$/, ''), text)
  }
  assert.ok((await copy('download', `~/${unique}`, 'x')).text.startsWith(`${join(home, unique)} on the device does not exist`))
  assert.match((await copy('upload', 'note', '%NO_SUCH%/x')).text, /the variable NO_SUCH is not set/)
  for (const name of ['$(New-Item evaluated)', '$HOME', '[ab]', 'x~', '50%PATH%']) {
    assert.ok((await copy('upload', 'note', name)).ok)
    assert.equal(remote.read(name), 'text')
  }
  assert.ok(!existsSync(remote.path('evaluated')))
})

test('a log that is open and growing comes down as it was, over several calls', async (t) => {
  writeFileSync(remote.path('live.log'), noise(150_000))
  const session = await remote.openSession()
  assert.equal((await session(`$log = [IO.File]::Open("$PWD/live.log", 'Append', 'Write', 'ReadWrite')`)).exitCode, 0)
  const growing = setInterval(() => appendFileSync(remote.path('live.log'), 'one more line\n'), 20)
  t.after(() => clearInterval(growing))

  await remote.standIn.set({ link: { outputBytesPerSecond: 8000 } })
  const first = await copy('download', 'live.log', 'live.log', { timeout_ms: 1000 })
  await remote.standIn.set({ link: { outputBytesPerSecond: null } })
  assert.ok(first.timedOut && !existsSync(local('live.log')), first.text)
  const second = await copy('download', 'live.log', 'live.log')
  const third = await copy('download', 'live.log', 'live.log', { overwrite: true })
  assert.ok(second.ok && second.resumedFrom === first.bytesDone, second.text)
  assert.ok(third.ok && third.resumedFrom === second.bytes, third.text)
  assert.ok(readFileSync(remote.path('live.log')).subarray(0, third.bytes).equals(readFileSync(local('live.log'))))
})

test('an upload that would outlast its timeout stops early, with an estimate', async () => {
  writeFileSync(local('heavy'), noise(3_000_000))
  await remote.standIn.set({ link: { inputBytesPerSecond: 1700 } })
  const { ok, stoppedEarly, remainingMs, text } = await copy('upload', 'heavy', 'heavy', { timeout_ms: 600_000 })
  await remote.standIn.set({ link: { inputBytesPerSecond: 64_000 } })
  assert.deepEqual([ok, stoppedEarly, existsSync(remote.path('heavy'))], [false, true, false], text)
  assert.ok(remainingMs > 1_500_000, text)
  assert.match(text, /outlast its timeout.*needs about \d+ s.*run_in_background/)
})
