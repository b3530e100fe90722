import assert from 'node:assert/strict'
import { createHash } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { describe, test } from 'node:test'
import { gzipSync } from 'node:zlib'
import { decode } from '../index.js'

const CHINESE = { ansi: 936, oem: 936 }
const WESTERN = { ansi: 1252, oem: 850 }
const HOSTS = [null, CHINESE, WESTERN, { ansi: 1251, oem: 866 }, { ansi: 949, oem: 949 }]

const hex = (digits) => Buffer.from(digits, 'hex')
const utf16 = (text) => Buffer.from(text, 'utf16le')
const join = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part)))
const detect = (bytes, codePages = null) => decode(bytes, { codePages })

/** 找不到文件。 */
const GBK_LINE = hex('d5d2b2bbb5bdcec4bcfea1a30d0a')
/** 目录, which is valid UTF-8 too. */
const GBK_DIRECTORY = hex('c4bfc2bc0d0a')

// Invented inputs, model-labelled, each after the public report at its URL.
describe('reported faults', () => {
  const lines = readFileSync(new URL('fixtures/decode-reports.jsonl', import.meta.url), 'utf8')
    .trim()
    .split('\n')
  for (const report of lines.map((line) => JSON.parse(line))) {
    test(`${report.id} (${report.url})`, () => {
      const { text, encodings } = detect(hex(report.hex), report.codePages)
      assert.deepEqual({ text, encodings }, { text: report.expected, encodings: report.encodings })
    })
  }
})

describe('one line, with no hint', () => {
  const lines = [
    ['gbk', '中文', 'd6d0cec4'],
    ['gbk', '目录\r\n', 'c4bfc2bc0d0a'],
    ['gb18030', '用户名是𠮷田，已完成 😀\r\n', 'd3c3bba7c3fbcac79534b235ccefa3acd2d1cdeab3c9209439fc360d0a'],
    ['cp950', '找不到檔案。', 'a7e4a4a3a8ecc0c9aed7a143'],
    ['cp932', 'ファイルを表示', '837483408343838b82f0955c8ea6'],
    ['cp932', 'ﾌｧｲﾙが見つかりません', 'cca7b2d982aa8ca982c282a982e882dc82b982f1'],
    ['cp949', '파일이 없습니다', 'c6c4c0cfc0cc20bef8bdc0b4cfb4d9'],
    ['euc-jp', 'ファイルが見つかりません', 'a5d5a5a1a5a4a5eba4acb8aba4c4a4aba4eaa4dea4bba4f3'],
    ['iso-2022-jp', '日本語のメール', '1b2442467c4b5c386c244e2561213c256b1b2842'],
    ['iso-2022-kr', '파일이 없습니다', '1b2429430e4644404f404c0f200e3e783d40344f34590f'],
    ['johab', '파일이 없습니다', 'cc61b7a9b7a120b4f4af7393a19461'],
    ['cp1252', 'Mise à jour terminée', '4d69736520e0206a6f7572207465726d696ee965'],
    ['cp850', 'Mise à jour terminée', '4d6973652085206a6f7572207465726d696e8265'],
    ['cp850', '├───src\r\n│   └───lib\r\n', 'c3c4c4c47372630d0ab3202020c0c4c4c46c69620d0a'],
    ['cp1250', 'Nie można znaleźć ścieżki', '4e6965206d6fbf6e61207a6e616c659fe6209c636965bf6b69'],
    ['cp852', 'Systém nemůže nalézt cestu', '53797374826d206e656d85a765206e616c827a74206365737475'],
    ['cp1251', 'Отказано в доступе', 'cef2eae0e7e0edee20e220e4eef1f2f3efe5'],
    ['cp866', 'Отказано в доступе', '8ee2aaa0a7a0adae20a220a4aee1e2e3afa5'],
    ['koi8-r', 'Отказано в доступе', 'efd4cbc1dac1cecf20d720c4cfd3d4d5d0c5'],
    ['cp1253', 'Δεν βρέθηκε το αρχείο', 'c4e5ed20e2f1dde8e7eae520f4ef20e1f1f7e5dfef'],
    [
      'cp1254',
      'Erişim engellendi, dosya açılamadı',
      '457269fe696d20656e67656c6c656e64692c20646f7379612061e7fd6c616d6164fd',
    ],
    ['cp1255', 'המערכת אינה יכולה למצוא את הקובץ', 'e4eef2f8ebfa20e0e9f0e420e9ebe5ece420eceef6e5e020e0fa20e4f7e5e1f5'],
    ['cp1256', 'تعذر العثور على الملف', 'cadad0d120c7e1dacbe6d120dae1ec20c7e1e3e1dd'],
    ['cp1257', 'Nepavyko įrašyti šių failų', '4e65706176796b6f20e17261f079746920f069f8206661696cf8'],
    ['cp874', 'ไม่พบแฟ้มที่ระบุ', 'e4c1e8bebae1bfe9c1b7d5e8c3d0bad8'],
  ]
  for (const [encoding, expected, digits] of lines) {
    test(`${encoding}: ${JSON.stringify(expected)}`, () => {
      assert.deepEqual(detect(hex(digits)), { text: expected, encodings: [encoding], lossy: false, binary: false })
    })
  }
})

describe('Unicode', () => {
  const text = 'résumé 简历 😀\r\n'
  const utf32 = Buffer.from(Uint32Array.from([...`\uFEFF${text}`], (char) => char.codePointAt(0)).buffer)
  const forms = [
    ['utf-8', 'with a mark', Buffer.from(`\uFEFF${text}`)],
    ['utf-16le', 'with a mark', utf16(`\uFEFF${text}`)],
    ['utf-16be', 'with a mark', utf16(`\uFEFF${text}`).swap16()],
    ['utf-16le', 'without one', utf16(text)],
    ['utf-16be', 'without one', utf16(text).swap16()],
    ['utf-32le', 'with a mark', utf32],
    ['utf-32be', 'with a mark', Buffer.from(utf32).swap32()],
    ['utf-32le', 'without one', utf32.subarray(4)],
    ['utf-32be', 'without one', Buffer.from(utf32.subarray(4)).swap32()],
  ]
  for (const [encoding, mark, bytes] of forms) {
    test(`${encoding} ${mark}`, () => {
      assert.deepEqual(detect(bytes), { text, encodings: [encoding], lossy: false, binary: false })
      assert.equal(decode(bytes, { encoding }).text, text)
      assert.equal(detect(bytes).bom, mark === 'with a mark' || undefined)
    })
  }

  test('UTF-16 whose characters hold the byte of a line feed', () => {
    const lines = '上次运行《安装》失败。\r\n请在上方选择。\r\n上\r\n'
    assert.equal(detect(utf16(lines)).text, lines)
  })

  test('UTF-16 that starts with an indent or a rule keeps its byte order', () => {
    for (const text of [...' -=0─\u3000'].flatMap((char) => [`${char.repeat(40)}名称\r\n`, `${char.repeat(120)}\r\n`])) {
      assert.equal(detect(utf16(text)).text, text)
      assert.equal(detect(utf16(text).swap16()).text, text)
    }
  })

  test('UTF-16 in a script that the model hardly knows', () => {
    assert.equal(detect(utf16('ཚིག་ཡིག་འདི་གི་དོན་ལུ་\r\n')).text, 'ཚིག་ཡིག་འདི་གི་དོན་ལུ་\r\n')
  })

  test("German quotes and Spanish accents, in either of a Western host's pages", () => {
    assert.equal(detect(Buffer.from('CD-ROM mit »stat« abfragen\r\n', 'latin1'), WESTERN).text, 'CD-ROM mit »stat« abfragen\r\n')
    assert.equal(detect(join('usar el ', hex('a1'), 'ndice\r\n'), WESTERN).text, 'usar el índice\r\n')
  })

  test('UTF-8 stays intact on any host', () => {
    const padded = `\na\n-${' '.repeat(79)}\n${'x'.repeat(79)}…\n\n`
    const table = `${[...'ũƽǰȫϣұˮģ'].map((char) => `('${char}', '${char}'),\n`).join('')}`
    const texts = [
      'да\n',
      'Ελλάδα',
      'שלום',
      'مرحبا',
      'Հայերեն',
      'हिन्दी',
      'ไทย',
      'Mɔ fɛɛ mɔ',
      '5μs',
      '25°C',
      '👨‍👩‍👧',
      '└── a',
    ]
    const ascii = ['Bush hid the facts', 'ab', '='.repeat(80), '.\0', 'src\0', '///\0#\0}\0']
    // A program's own mojibake is evidence.
    for (const text of [...texts, ...ascii, padded, table, 'cafÃ©\n', 'ÖÐÎÄ\n', '璇诲彇閰嶇疆\n']) {
      for (const host of HOSTS) assert.equal(detect(Buffer.from(text), host).text, text, JSON.stringify(host))
    }
  })

  test('a stray byte spoils only itself', () => {
    for (const stray of [0x80, 0xc3, 0xe4, 0xff]) {
      for (const host of HOSTS) {
        const { text, lossy } = detect(join('正在读取', [stray], '配置文件\n'), host)
        assert.deepEqual({ text, lossy }, { text: '正在读取\uFFFD配置文件\n', lossy: true })
      }
    }
  })
})

describe('UTF-16 that was edited as bytes', () => {
  const texts = ['// 配置读取模块\r\nint size = 4;\r\n\r\n上次的结果\r\n', 'first line\nsecond line\n', '正在安装，请稍候\r\nОшибка 5\r\n']
  const byteLines = (bytes) => bytes.toString('latin1').split(/(?<=\n)/)
  const edit = (bytes, change) => Buffer.from(byteLines(bytes).map(change).join(''), 'latin1')
  const forms = (text) => [utf16(`\uFEFF${text}`), utf16(text), utf16(`\uFEFF${text}`).swap16()]

  test('is read right after its line ends were converted', () => {
    for (const text of texts) {
      for (const bytes of forms(text).map((form) => edit(form, (line) => line.replace('\n', '\r\n')))) {
        assert.equal(detect(bytes).text, text)
        assert.equal(detect(join('start\r\n', bytes, 'done\r\n')).text, `start\r\n${text}done\r\n`)
      }
    }
  })

  test('is read right after its lines were numbered', () => {
    for (const text of texts) {
      for (const form of forms(text)) {
        const numbered = detect(edit(form, (line, at) => `${String(at + 1).padStart(6)}\t${line}`)).text
        assert.match(numbered, /^ {5}1\t.*\r?\n {5}2\t/)
        assert.equal(numbered.replaceAll(/^ +\d\t/gm, ''), text)
      }
    }
  })

  test('is lossy after any other edit', () => {
    for (const text of texts) {
      for (const prefix of ['+', '> ', 'notes.txt:']) {
        const result = detect(edit(utf16(`\uFEFF${text}`), (line) => prefix + line))
        assert.ok(result.lossy, JSON.stringify(result))
      }
    }
  })
})

describe('streams', () => {
  test('the encoding may change within a line, however long the stream', () => {
    const line = join('驱动/串口.c:12: // ', GBK_LINE)
    assert.equal(detect(Buffer.alloc(line.length * 3000, line)).text, '驱动/串口.c:12: // 找不到文件。\r\n'.repeat(3000))
    const gbk = Buffer.alloc(GBK_LINE.length * 3000, GBK_LINE)
    const joined = detect(join(gbk, GBK_LINE.subarray(0, -2), '配置目录\n', gbk), CHINESE).text
    assert.ok(joined.includes('\n找不到文件。配置目录\n找'))
  })

  test('text around binary data keeps its encoding', () => {
    const { text, binary } = detect(join(GBK_LINE, gzipSync(readFileSync(new URL(import.meta.url))), GBK_LINE), CHINESE)
    assert.ok(binary && text.startsWith('找不到文件。\r\n') && text.endsWith('找不到文件。\r\n'))
  })

  test('more text than a string can hold is refused with the limit', () => {
    assert.throws(() => decode(Buffer.alloc(2 ** 29, 'a')), /longer than the 536870888 characters/)
  })

  test('the encoding may change at every line', () => {
    const round = join(GBK_LINE, '完成 😀\n', utf16('正在重试\r\n'), 'plain\n')
    for (const count of [1, 2000]) {
      const { text, encodings } = detect(Buffer.alloc(round.length * count, round))
      assert.equal(text, '找不到文件。\r\n完成 😀\n正在重试\r\nplain\n'.repeat(count))
      assert.deepEqual(encodings, ['gbk', 'utf-8', 'utf-16le'])
    }
  })

  test('later lines settle a doubtful first one', () => {
    assert.equal(detect(hex('bacfb1b80d0a')).text, '合备\r\n')
    assert.equal(
      detect(hex('bacfb1b80d0ac6c4c0cfc0bb20c3a3c0bb20bcf620bef8bdc0b4cfb4d92e')).text,
      '북구\r\n파일을 찾을 수 없습니다.',
    )
  })

  test('one other line is noticed after thousands alike', () => {
    const gbk = Buffer.alloc(GBK_LINE.length * 5000, GBK_LINE)
    const asText = '找不到文件。\r\n'.repeat(5000)
    assert.equal(detect(join(gbk, '完成\n', gbk), CHINESE).text, `${asText}完成\n${asText}`)
    assert.equal(detect(join(asText, GBK_DIRECTORY, asText), CHINESE).text, `${asText}目录\r\n${asText}`)
  })

  test('a text too long to be copied is the same text', () => {
    const text = '第 1 行 é 😀\n'.repeat(40_000)
    assert.equal(detect(Buffer.from(text)).text, text)
  })

  test('colour codes, redraws and a bell are kept, and are not binary', () => {
    const bytes = join('\x1b[31m', hex('8ee8a8a1aaa0'), '\x1b[0m\r50%\b\b\b\x07\r\n')
    assert.deepEqual(detect(bytes), {
      text: '\x1b[31mОшибка\x1b[0m\r50%\b\b\b\x07\r\n',
      encodings: ['cp866'],
      lossy: false,
      binary: false,
    })
  })

  test('binary output is reported', () => {
    const noise = createHash('shake256', { outputLength: 50_000 }).digest()
    for (const bytes of [
      noise,
      gzipSync('hello'),
      Buffer.alloc(100),
      readFileSync(process.execPath).subarray(0, 4096),
    ]) {
      assert.equal(detect(bytes).binary, true)
    }
  })

  test('no bytes are no text', () => {
    assert.deepEqual(detect(new Uint8Array()), { text: '', encodings: ['utf-8'], lossy: false, binary: false })
  })
})

describe('options', () => {
  test('a label may be spelled in any usual way', () => {
    for (const encoding of ['gbk', ' GBK ', 'GB2312', 'gb_2312', 'cp936', 'CP-936', 'windows-936', '936', 936]) {
      assert.deepEqual(decode(hex('c2b7'), { encoding }), {
        text: '路',
        encodings: ['gbk'],
        lossy: false,
        binary: false,
      })
    }
    const names = {
      Shift_JIS: 'cp932',
      sjis: 'cp932',
      Big5: 'cp950',
      'EUC-KR': 'cp949',
      Unicode: 'utf-16le',
      UTF8: 'utf-8',
      65001: 'utf-8',
      IBM437: 'cp437',
      'ISO-8859-1': 'latin1',
      Auto: 'utf-8',
    }
    for (const [encoding, name] of Object.entries(names))
      assert.deepEqual(decode(hex('6162'), { encoding }).encodings, [name])
  })

  test("the host's pages decide what the bytes cannot", () => {
    assert.equal(detect(hex('bacfb1b8'), CHINESE).text, '合备')
    assert.equal(detect(hex('bacfb1b8'), { ansi: 949, oem: 949 }).text, '북구')
  })

  test('bad arguments are named', () => {
    assert.throws(() => decode('text'), /invalid bytes: expected a Buffer/)
    assert.throws(() => decode(new Uint16Array(2)), /invalid bytes: expected a Buffer/)
    assert.throws(() => decode(GBK_LINE, 'gbk'), /invalid options: expected an object/)
    assert.throws(() => decode(GBK_LINE, { encoding: 'klingon' }), /invalid encoding: expected auto.*"klingon"/)
    for (const codePages of [936, { ansi: 936 }, { ansi: 936, oem: 1e6 }, { ansi: 9.5, oem: 936 }]) {
      assert.throws(() => decode(GBK_LINE, { codePages }), /invalid codePages: expected null/)
    }
  })
})
