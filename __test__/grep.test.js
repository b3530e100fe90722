// dsh's grep, answered by the addon.

import assert from 'node:assert/strict'
import { mkdirSync, rmSync } from 'node:fs'
import { after, beforeEach, test } from 'node:test'
import { accepted, BOM, bytes, CHINESE, encoder, gbk, hex, refused, sjis, startFileHost, utf16le } from './support/files.js'

const fileEncodings = { '*.sjis': 'shift_jis', '*.euc': 'euc-jp', '*.jis': 'iso-2022-jp' }
const host = await startFileHost({ config: { ...CHINESE, fileEncodings } })
after(() => host.close())
beforeEach(() => {
  rmSync(host.workspace, { recursive: true })
  mkdirSync(host.workspace)
})

test('on UTF-8 it answers as ripgrep does', async () => {
  await using alone = await startFileHost({ config: null })
  const text = 'alpha one\r\nAlpha 中文\n\n-dash two\nlast alpha'
  const tree = {
    '.git/HEAD': 'alpha', '.gitignore': 'build/\n*.log\n!kept.log\n', '.ignore': 'by-ignore.txt', '.rgignore': 'by-rgignore.txt', '.hidden.txt': text,
    'a.txt': text, 'bom.txt': bytes(BOM, text), 'wide.txt': utf16le(`\ufeff${text}`), 'empty.txt': '', 'long.txt': `alpha ${'长'.repeat(2000)}`,
    'x.log': text, 'kept.log': text, 'by-ignore.txt': text, 'by-rgignore.txt': text, 'build/out.c': text, 'src/a.c': text, 'src/deep/b.h': text,
    'early.bin': bytes('alpha\n', Buffer.alloc(40), hex('0102ff'), '\nalpha\n'), 'many.txt': 'many\n'.repeat(300),
  }
  for (const side of [host, alone]) for (const [name, content] of Object.entries(tree)) side.put(name, content)
  const paths = ['.', './src', 'src/', 'src/../src/a.c', 'build', 'x.log', '.hidden.txt', 'early.bin', '../workspace/src']
  const queries = [
    ...['alpha', '(?i)^ALPHA', 'one$', 'two$', '^$', '-dash', '\\p{Han}{2}$', '\\w+ 中', 'absent', 'one|two', 'x*'].map((pattern) => ({ pattern })),
    ...paths.map((path) => ({ pattern: 'alpha', path })),
    ...['*.{c,h}', 'src/*.c', '*.log', '**/deep/**', '.hidden*'].flatMap((include) => [{ include }, { include, path: './src' }]).map((more) => ({ pattern: 'alpha', ...more })),
  ]
  for (const { pattern, ...more } of queries) {
    assert.deepEqual((await host.grep(pattern, more)).toSorted(), (await alone.grep(pattern, more)).toSorted(), JSON.stringify([pattern, more]))
  }
  assert.deepEqual(await host.grep('two', { path: host.path('src/a.c') }), ['src/a.c:4:-dash two'])
  for (const query of [{ pattern: 'many' }, { pattern: '长' }, { pattern: '(' }, { pattern: 'a\\nb' }, { pattern: 'a', include: '[' }, { pattern: 'a', path: 'absent' }]) {
    assert.deepEqual(await host.call('grep', query), await alone.call('grep', query))
  }
})

test('a word is found however an encoding spells it, and never in the middle of other characters', async () => {
  host.put('a.sjis', bytes(hex('fbfc'), sjis('橋\n'), hex('eee0'), sjis('橋\n表示\n')))
  host.put('b.euc', bytes(hex('8fa2b7'), encoder('euc-jp')('表示\n')))
  host.put('c.jis', '\x1b$BI=<(\x1b(B\n')
  host.put('d.c', bytes(gbk('// 显示一个表情符号\n'), hex('9439fc36'), '\n'))
  assert.deepEqual(await host.grep('髙橋'), ['a.sjis:1:髙橋', 'a.sjis:2:髙橋'])
  assert.deepEqual(await host.grep('～表'), ['b.euc:1:～表示'])
  assert.deepEqual(await host.grep('😀'), ['d.c:2:😀'])
  for (const pattern of ['表示', '(?i).*表[示x]', '[表]\\p{Han}$', '(?:\\p{Han}|q)示$|nothing']) {
    assert.deepEqual(await host.grep(pattern), ['a.sjis:3:表示', 'b.euc:1:～表示', 'c.jis:1:表示'], pattern)
  }
  assert.deepEqual(await host.grep('\\\\'), [], 'the second byte of 表 is a backslash')
})

test('a file of any size is searched, with right line numbers', async () => {
  const filler = `// 这一行只是用来填充文件的内容${' '.repeat(200)}\r\n`
  for (const [name, encode] of Object.entries({ gbk, utf16le })) {
    const count = Math.ceil((17 << 20) / encode(filler).length)
    host.put(name, bytes(Buffer.alloc(count * encode(filler).length, encode(filler)), encode('最后的错误\r\n')))
    assert.deepEqual(await host.grep('错误', { path: name }), [`${name}:${count + 1}:最后的错误`])
  }
})

test('too many matches, and a cancelled call, end as they do in dsh', async () => {
  host.put('flood.txt', `${'a'.repeat(999)}\n`.repeat(21_000))
  assert.equal(refused(await host.call('grep', { pattern: 'a' }), /narrow pattern/).error.info.code, 'SEARCH_RAW_OUTPUT_OVERFLOW')
  const controller = new AbortController()
  const result = host.call('grep', { pattern: 'b' }, { signal: controller.signal })
  setImmediate(() => controller.abort())
  refused(await result, /aborted/)
  assert.match(accepted(await host.call('glob', { pattern: '*.txt' })).text, /flood\.txt/)
})
