// The file tools in whole turns of each dsh: headless, in the web profile, and in a subagent.

import assert from 'node:assert/strict'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { BOM, bytes, CHINESE, gbk } from './support/files.js'
import { installedDsh, succeeded, VERSIONS } from './support/headless.js'

const SOURCE = '// 初始化串口，设置波特率\r\nint baud = 9600;\r\n'

for (const version of VERSIONS) {
  for (const profile of process.env.WINSHELL_WINE ? ['headless'] : ['headless', 'web']) {
    test(`dsh ${version}, ${profile}`, async (t) => {
      const dsh = await installedDsh(t, { version, profile })
      dsh.configure({ ...CHINESE, fileEncodings: { 'ruled/*.txt': 'gbk' } })
      const saved = (name) => readFileSync(join(dsh.workspace, name))

      const work = (name) => async (call) => {
        const file_path = `${name}.c`
        writeFileSync(join(dsh.workspace, file_path), gbk(SOURCE))
        assert.match(await call('grep', { pattern: '波特率', include: file_path }), /Line 1: \/\/ 初始化串口/)
        assert.match(await call('edit', { file_path, old_string: '串口', new_string: '网口' }), /^Error: .*read/)
        assert.match(await call('read', { file_path }), /1: \/\/ 初始化串口.*\[encoding: gbk\]/s)
        assert.match(await call('edit', { file_path, old_string: '串口', new_string: '😀' }), /gbk has no "😀"/)
        assert.match(await call('edit', { file_path, old_string: '串口', new_string: '网口' }), /updated successfully/)
        assert.deepEqual(saved(file_path), gbk(SOURCE.replace('串口', '网口')))
        assert.match(await call('write', { file_path, content: '// 重新写过的内容\n' }), /Updated file/)
        assert.deepEqual(saved(file_path), gbk('// 重新写过的内容\r\n'))
        assert.match(await call('write', { file_path: `${name}.ps1`, content: "'你好'" }), /saved as utf-8 with BOM/)
        assert.deepEqual(saved(`${name}.ps1`), bytes(BOM, "'你好'"))
        await call('write', { file_path: `ruled/${name}.txt`, content: '图' })
        assert.deepEqual(saved(`ruled/${name}.txt`), gbk('图'))
        assert.match(await call('encoding_convert', { path: file_path, to: 'utf-8' }), /gbk to utf-8/)
        assert.match(await call('edit', { file_path, old_string: '内容', new_string: '文字' }), /changed since it was read/)
      }
      const script = async (call) => {
        await work('parent')(call)
        await call.subagent(work('child'))
      }
      assert.doesNotMatch(succeeded(await dsh.turn(script, { preset: profile === 'web' ? 'standard' : undefined })).output, /fixBuiltinFiles/)
    })
  }
}
