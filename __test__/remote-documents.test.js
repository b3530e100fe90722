// read_file and edit_file.
import assert from 'node:assert/strict'
import { readFileSync, writeFileSync } from 'node:fs'
import { after, before, test } from 'node:test'
import { noise, settings, withTyping } from './support/remote-files.js'
import { startRemote } from './support/remote.js'
import { until } from './support/stand-in.js'

const TEXT = '# 服务器配置文件，请不要随意修改\r\nport = 80\n名称 = 测试环境\r\n'
const gbk = (port, name) => Buffer.from(`2320b7fecef1c6f7c5e4d6c3cec4bcfea3acc7ebb2bbd2aacbe6d2e2d0deb8c40d0a706f7274203d20${port}0ac3fbb3c6203d20${name}bbb7beb30d0a`, 'hex')
const EDITED = TEXT.replace('80', '81').replace('测试', '生产')
const FILES = {
  gbk: [gbk('3830', 'b2e2cad4'), gbk('3831', 'c9fab2fa')],
  'utf-16le': [TEXT, EDITED].map((text) => Buffer.from(`\ufeff${text}`, 'utf16le')),
  'utf-8': [TEXT, EDITED].map((text) => Buffer.from(`\ufeff${text}`)),
}

let remote
const read = (remote_path, args, options) => remote.call('read_file', { remote_path, ...args }, options)
const edit = (remote_path, old_string, new_string, args) => remote.call('edit_file', { remote_path, old_string, new_string, ...args })

before(async () => (remote = await startRemote()))
after(() => remote.close())

for (const [encoding, [original, edited]] of Object.entries(FILES)) {
  test(`${encoding}: reads right, and an edit changes its own bytes alone`, async () => {
    writeFileSync(remote.path(encoding), original)
    const result = await read(encoding)
    assert.deepEqual([result.encoding, result.lines.map(({ text }) => text)], [encoding, TEXT.trimEnd().split(/\r?\n/)], result.text)
    assert.match(result.text, new RegExp(`\n3: 名称 = 测试环境\n[^]*\\[encoding: ${encoding}`))
    for (const [from, to] of [['80', '81'], ['测试', '生产']]) assert.ok((await edit(encoding, from, to)).ok)
    assert.equal(readFileSync(remote.path(encoding), 'hex'), edited.toString('hex'))
  })
}

test('an edit that is unclear or cannot be saved is refused, and changes nothing', async () => {
  writeFileSync(remote.path('refused'), FILES.gbk[0])
  writeFileSync(remote.path('binary'), noise(2000))
  for (const [attempt, message] of [
    [() => edit('refused', 'absent', 'x'), /old_string was not found/],
    [() => edit('refused', ' = ', '='), /matched 2 times.*replace_all/],
    [() => edit('refused', '测试', '😀'), /has no "😀"/],
    [() => edit('missing', 'a', 'b'), /missing on the device does not exist/],
    [() => read('binary'), /binary file.*download/],
    [() => read('.'), /is a folder/],
    [() => read('refused', { offset: 4 }), /beyond the end.*3 lines/],
  ]) {
    const { ok, text } = await attempt()
    assert.ok(!ok)
    assert.match(text, message)
  }
  assert.ok(readFileSync(remote.path('refused')).equals(FILES.gbk[0]))
  assert.equal((await edit('refused', ' = ', '=', { replace_all: true })).replacements, 2)
})

test('a file that changed since it was read is not edited until it is read again', async () => {
  writeFileSync(remote.path('shared'), 'a = 1\n')
  await read('shared')
  writeFileSync(remote.path('shared'), 'a = 1\nb = 2\n')
  assert.match((await edit('./shared', 'a = 1', 'a = 3')).text, /changed on the device meanwhile.*Read it again/)
  assert.equal((await read('shared')).totalLines, 2)
  assert.ok((await edit('shared', 'a = 1', 'a = 3')).ok)
  assert.equal(remote.read('shared'), 'a = 3\nb = 2\n')
})

test('a change while the edit is on its way is kept, and the edit refused', async () => {
  writeFileSync(remote.path('raced'), 'a = 1\n')
  await remote.standIn.set({ link: { inputBytesPerSecond: 2000 } })
  const typed = remote.standIn.typed().length
  const editing = edit('raced', '1', noise(5000).toString('hex'))
  await until(() => remote.standIn.typed().length > typed + 2000)
  writeFileSync(remote.path('raced'), 'a = 2\n')
  await remote.standIn.set({ link: { inputBytesPerSecond: 64_000 } })
  assert.match((await editing).text, /changed on the device meanwhile/)
  assert.equal(remote.read('raced'), 'a = 2\n')
})

test('a long file is read in windows, and an edit of it types little', async () => {
  const lines = settings(3000)
  writeFileSync(remote.path('long'), lines.join(''))
  const window = await read('long', { offset: 2500, limit: 2 })
  assert.deepEqual(window.lines, [2500, 2501].map((number) => ({ number, text: lines[number - 1].trim() })))
  assert.match(window.text, /Showing lines 2500-2501 of 3000. Use offset=2502/)
  assert.match((await read('long')).text, /^<path>.*long<\/path>\n<content>\n1: setting_0 [^]*Use offset=\d+ to continue.\)\n<\/content>$/)
  const { ok, typed } = await withTyping(remote.standIn, () => edit('long', 'setting_1500 =', 'first = 1\nsecond ='))
  assert.ok(ok && typed < 2000, `${typed} typed`)
  assert.ok(remote.read('long') === lines.join('').replace('setting_1500 =', 'first = 1\r\nsecond ='))
})
