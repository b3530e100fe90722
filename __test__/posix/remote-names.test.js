// Links, modes and names that only a Unix disk can hold.
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { chmodSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { after, before, test } from 'node:test'
import { readTree, writeTree } from '../support/remote-files.js'
import { startRemote } from '../support/remote.js'

let remote
const local = (name) => join(remote.host.workspace, name)
const copy = (action, name) => remote.call(action, { local_path: name, remote_path: name, overwrite: true })
const sides = { upload: [local, (name) => remote.path(name)], download: [(name) => remote.path(name), local] }

before(async () => (remote = await startRemote()))
after(() => remote.close())

for (const [action, [source, destination]] of Object.entries(sides)) {
  test(`${action}: links are reported, and followed at neither end`, async () => {
    const [name, outside] = [`${action}-links`, join(remote.host.outside, action)]
    writeTree(outside, { secret: 'secret' })
    writeTree(source(name), { file: 'text' })
    for (const [link, target] of [['to-folder', outside], ['to-file', join(outside, 'secret')], ['to-nothing', 'none']]) symlinkSync(target, source(`${name}/${link}`))
    const first = await copy(action, name)
    assert.deepEqual([first.ok, first.skipped.map(({ path }) => path).toSorted()], [true, ['to-file', 'to-folder', 'to-nothing']], first.text)
    assert.match(first.text, /\[skipped: "to-folder" is a link/)
    assert.deepEqual(readTree(destination(name)), { file: 'text' })

    writeTree(source(name), { 'trap/planted': 'x', 'file-trap': 'x' })
    execFileSync('mkfifo', [source(`${name}/pipe`)])
    symlinkSync(outside, destination(`${name}/trap`))
    symlinkSync(join(outside, 'secret'), destination(`${name}/file-trap`))
    const second = await copy(action, name)
    assert.equal(second.ok, false)
    for (const pattern of [/"trap" is a link at the destination/, /"file-trap" is a link at the destination/, /"pipe" .*not a regular file/]) assert.match(second.text, pattern)
    assert.deepEqual(readTree(outside), { secret: 'secret' })
  })

  test(`${action}: a replaced file keeps its mode`, async () => {
    const name = `${action}-mode`
    writeFileSync(source(name), 'new')
    writeFileSync(destination(name), 'older')
    chmodSync(destination(name), 0o710)
    assert.ok((await copy(action, name)).ok)
    assert.deepEqual([readFileSync(destination(name), 'utf8'), statSync(destination(name)).mode & 0o777], ['new', 0o710])
  })
}

test('names that Windows forbids or would merge are not sent to it', async () => {
  writeTree(local('odd'), { fine: '1', 'a:b': '2', 'NUL.txt': '3', 'dot./inside': '4', '..\\up': '5' })
  const twins = process.platform === 'linux' ? { Readme: '6', readme: '7' } : { Readme: '6' }
  writeTree(local('odd'), twins)
  const { ok, skipped, text } = await copy('upload', 'odd')
  assert.deepEqual([ok, skipped.map(({ path }) => path)], [false, ['..\\up', 'NUL.txt', 'a:b', 'dot.', ...Object.keys(twins).slice(1)]], text)
  assert.deepEqual(readTree(remote.path('odd')), { fine: '1', Readme: '6' })
  assert.match((await remote.call('upload', { local_path: 'odd/a:b', remote_path: 'odd/' })).text, /Windows forbids/)
})

test('such names come down whole where the disk can hold them, and stay inside', async () => {
  const tree = { '..\\..\\up': '1', 'a:b': '2', 'line\nbreak': '3' }
  writeTree(remote.path('strange'), tree)
  mkdirSync(local('down'))
  const { ok, text } = await remote.call('download', { remote_path: 'strange', local_path: 'down/strange' })
  assert.ok(ok, text)
  assert.match(text, /\[note: "a:b" has a name that Windows forbids]/)
  assert.deepEqual([readTree(local('down/strange')), readdirSync(local('down'))], [tree, ['strange']])
})
