// Scripts that dsh's write makes, run by their interpreters on page 936, and what a conversion keeps.

import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { after, test } from 'node:test'
import { accepted, bytes, gbk, startFileHost } from '../../support/files.js'

const host = await startFileHost({ config: {} })
after(() => host.close())

test("a new batch file is saved in the console's page, and runs", async () => {
  accepted(await host.write('问候.bat', '@echo off\ngoto 结束\necho 跳过\n:结束\necho 你好，世界\n'))
  accepted(await host.edit('问候.bat', '世界', '中国'))
  assert.deepEqual(host.bytesOf('问候.bat'), gbk('@echo off\r\ngoto 结束\r\necho 跳过\r\n:结束\r\necho 你好，中国\r\n'))
  assert.equal((await host.call('encoding_run', { command: '问候.bat', shell: 'cmd' })).value.stdout, '你好，中国\n')
})

test('a converted file keeps its attributes', async () => {
  const attrib = (...flags) => String(execFileSync('attrib', [...flags, 'a.c'], { cwd: host.workspace }))
  host.put('a.c', gbk('// 初始化串口，设置波特率\r\n'))
  attrib('+h')
  const before = attrib()
  accepted(await host.call('encoding_convert', { path: 'a.c', to: 'utf-8' }))
  assert.deepEqual([host.bytesOf('a.c'), attrib()], [bytes('// 初始化串口，设置波特率\r\n'), before])
})
