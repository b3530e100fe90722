// Links, pipes and names that are not UTF-8, among files in legacy encodings.

import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { lstatSync, symlinkSync, writeFileSync } from 'node:fs'
import { after, test } from 'node:test'
import { accepted, bytes, CHINESE, gbk, refused, startFileHost } from '../support/files.js'

const TEXT = '// 初始化串口，设置波特率\n'
const host = await startFileHost({ config: CHINESE, mode: 'workspace-write' })
after(() => host.close())

test('an edit goes through a link, which stays one', async () => {
  host.put('real.c', gbk(TEXT))
  symlinkSync('real.c', host.path('link.c'))
  accepted(await host.edit('link.c', '串口', '网口'))
  assert.deepEqual([lstatSync(host.path('link.c')).isSymbolicLink(), host.bytesOf('real.c')], [true, gbk(TEXT.replace('串口', '网口'))])
  assert.equal((await host.grep('网口', { path: 'link.c' })).length, 1)
})

test('no link leads a conversion out of the workspace, and no pipe holds anything up', async () => {
  host.put('../outside/a.c', gbk(TEXT))
  host.put('tree/own.c', gbk(TEXT))
  symlinkSync(host.path('../outside'), host.path('tree/folder'))
  symlinkSync(host.path('../outside/a.c'), host.path('tree/file.c'))
  execFileSync('mkfifo', [host.path('tree/pipe.c')])
  assert.deepEqual(await host.grep('串口', { path: 'tree' }), [`tree/own.c:1:${TEXT.trim()}`])
  accepted(await host.write('tree/new.c', TEXT))
  refused(await host.write('tree/pipe.c', TEXT), /not a regular file/)

  const convert = (path) => host.call('encoding_convert', { path, to: 'utf-8' })
  const { skipped } = accepted(await convert('tree')).value
  assert.deepEqual(skipped, ['file.c', 'folder', 'pipe.c'].map((name) => ({ path: `tree/${name}`, reason: 'a link or a special file' })))
  for (const path of ['tree/folder', 'tree/file.c']) refused(await convert(path), /file access denied/)
  assert.deepEqual(host.bytesOf('../outside/a.c'), gbk(TEXT))
})

// macOS refuses such names.
if (process.platform === 'linux') {
  test('a name in a legacy encoding does not fail a search', async () => {
    host.put('解压/other.c', '')
    writeFileSync(bytes(host.path('解压'), '/', gbk('串口驱动.c')), gbk(TEXT))
    assert.deepEqual(await host.grep('波特率', { path: '解压' }), [`解压/串口驱动.c:1:${TEXT.trim()}`])
  })
}
