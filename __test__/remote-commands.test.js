// What a remote command wrote, and how it ended, comes back exactly through either dialect.
import assert from 'node:assert/strict'
import { createHash } from 'node:crypto'
import { mkdirSync } from 'node:fs'
import { after, before, describe, test } from 'node:test'
import { assertRan, DIALECTS, native, startRemote } from './support/remote.js'
import { devices, until } from './support/stand-in.js'

const noise = (length) => createHash('shake256', { outputLength: length }).digest('base64').slice(0, length)
const lines = (count, line) => Array.from({ length: count }, (_, index) => `${line(index + 1)}\n`).join('')
const LONG_TEXT = noise(64 * 1024)

const OUTPUTS = {
  nothing: ['$null', ''],
  'thousands of lines': ['1..5000 | % { "line $_" }', lines(5000, (number) => `line ${number}`)],
  'one very long line': ["'ab ' * 20000", `${'ab '.repeat(20_000)}\n`],
  'spaces and blank lines': ["'  a   b  '; ''; \"`tc\"; ''", '  a   b  \n\n\tc\n\n'],
  'Chinese and emoji': ["'中文 😀 「引号」'.Length; '中文 😀'", '10\n中文 😀\n'],
  'every way to print, in order': ["'a'; Write-Host b -NoNewline; [Console]::Write('c'); Write-Host d; 'e'", 'a\nbcd\ne\n'],
  'no final line end': ["[Console]::Write('x')", 'x'],
  'a here-string and comments': ["# one\r\n$text = @'\r\n\"a\" 'b' `$c\r\n'@\r\n<# two #> $text # three", '"a" \'b\' `$c\n'],
  'a script with parameters': ['param($a = 5) $a; $args.Count', '5\n0\n'],
  'a script that closes its writer': ['[Console]::Out.Close(); 1', '1\n'],
  '64 KB of command': [`'${LONG_TEXT}'`, `${LONG_TEXT}\n`],
  "the CLI's own words": [
    "'[系统] 请输入被控端解锁密码: '; 'Error: Start peer connection failed'",
    '[系统] 请输入被控端解锁密码: \nError: Start peer connection failed\n',
  ],
  'a program that reads stdin': [native("console.log(require('fs').readFileSync(0).length)"), '0\n'],
  'a script that reads stdin': ['[Console]::In.ReadToEnd().Length; @($input).Count', '0\n0\n'],
}

const EXIT_CODES = {
  'exit 7': 7,
  'exit -2': -2,
  'if ($true) { exit 300 }; 1': 300,
  [native('process.exit(3)')]: 3,
  [`${native('process.exit(3)')}; $null = 1`]: 0,
  [`${native('process.exit(3)')} # a comment`]: 3,
  'Get-Item no-such-file': 1,
  'Get-Item no-such-file; $null = 1': 0,
  'no-such-program': 1,
  "throw 'stop'": 1,
  'if (': 1,
  'Read-Host name': 1,
  return: 0,
}

for (const dialect of DIALECTS) {
  describe(`dialect ${dialect}`, () => {
    let remote
    before(async () => (remote = await startRemote({ dialect })))
    after(() => remote.close())

    for (const [name, [command, stdout]] of Object.entries(OUTPUTS)) {
      test(`output: ${name}`, async () => assertRan(await remote.exec(command), stdout))
    }

    test('objects are formatted, and not cut at the width of the screen', async () => {
      const { stdout } = await remote.exec("[pscustomobject]@{ Name = 'x' * 200; Size = 42 }")
      assert.match(stdout, /^Name +Size\n-+ +-+\nx{200} +42$/m)
    })

    test('stdout and stderr stay apart', async () => {
      const command = `'out'; [Console]::Error.WriteLine('错误'); ${native("console.error('err')")}`
      assertRan(await remote.exec(command), 'out\n', { stderr: '错误\nerr\n' })
      const { stdout, stderr } = await remote.exec("Write-Error '失败'; 'after'")
      assert.equal(stdout, 'after\n')
      assert.match(stderr, /失败/)
    })

    test("a program's GBK is decoded", async () => {
      const command = native("process.stdout.write(Buffer.from('d5d2b2bbb5bdd6b8b6a8b5c4cec4bcfe0d0a', 'hex'))")
      assertRan(await remote.exec(command), '找不到指定的文件\n')
    })

    test('exit codes, from clean state and in a session', async () => {
      const inSession = await remote.openSession()
      for (const [command, exitCode] of Object.entries(EXIT_CODES)) {
        for (const run of [remote.exec, inSession, inSession]) {
          const result = await run(command)
          assert.deepEqual([command, result.ok, result.exitCode], [command, true, exitCode])
          assert.ok(result.text.endsWith(`[exit code: ${exitCode}]`), result.text)
        }
      }
      assertRan(await inSession("'fine'"), 'fine\n')
    })

    test('a session keeps its state, and exec has none', async () => {
      mkdirSync(remote.path("中文 [it's] $x"))
      const set = "$v = 1; $env:KEPT = 2; function f { 3 }; Set-Location -LiteralPath '中文 [it''s] $x'"
      const get = '"$v,$env:KEPT,$(if (Test-Path function:f) { f })," + (Get-Item -LiteralPath .).Name'
      const inSession = await remote.openSession()
      assertRan(await inSession(set), '')
      assertRan(await remote.exec(set), '')
      assertRan(await inSession(get), "1,2,3,中文 [it's] $x\n")
      assertRan(await remote.exec(get), `,,,${remote.standIn.device.id}\n`)
      assertRan(await remote.exec(get, { workdir: "中文 [it's] $x" }), ",,,中文 [it's] $x\n")
    })

    test("a session remembers the last program's code, and may redefine what we use", async () => {
      const inSession = await remote.openSession()
      await inSession(`function Out-String { 'spoiled' }; ${native('process.exit(4)')}`)
      assertRan(await inSession('$LASTEXITCODE'), '4\n')
      const { exitCode, stderr } = await inSession('1 `')
      assert.equal(exitCode, 1)
      assert.match(stderr, /1 `/)
    })

    test('a command does not run if its workdir is missing', async () => {
      const result = await remote.exec("'ran'", { workdir: 'no-such-folder' })
      assert.equal(result.stdout, '')
      assert.notEqual(result.exitCode, 0)
      assert.match(result.text, /no-such-folder/)
    })

    test('a timeout gives the output so far, and ends the tree', async () => {
      const inSession = await remote.openSession()
      await inSession('$kept = 42')
      const result = await inSession(`'early'; ${native('console.log(process.pid); setInterval(() => {}, 99)')}`, { timeout_ms: 6000 })
      assert.deepEqual([result.ok, result.timedOut], [false, true])
      assert.match(result.stdout, /^early\n\d+\n$/)
      await hasEnded(remote, Number(result.stdout.split('\n')[1]))
      assert.ok(!result.stateLost, result.text)
      assertRan(await inSession('$kept'), '42\n')
    })

    test('cancelling ends the tree', async () => {
      const controller = new AbortController()
      const command = native("require('fs').writeFileSync('pid', String(process.pid)); setInterval(() => {}, 99)")
      const running = remote.exec(command, {}, { signal: controller.signal })
      await remote.appears('pid')
      const pid = await until(() => Number(remote.read('pid')))
      controller.abort()
      assert.ok((await running).isError)
      await hasEnded(remote, pid)
      assertRan(await remote.exec('1'), '1\n')
    })

    test('commands run at the same time, on one device and on two', async () => {
      const names = ['a', 'b', 'c', 'd']
      const all = names.map((name) => `'${remote.path(`here-${name}`)}'`)
      const meet = (index) => `$null = New-Item ${all[index]}; while ((Test-Path ${all}) -contains $false) { Start-Sleep -m 50 }; '${names[index]}'`
      const inSession = await remote.openSession()
      const results = await Promise.all([
        remote.exec(meet(0)),
        remote.exec(meet(1)),
        inSession(meet(2)),
        remote.exec(meet(3), { target: devices.server.name }),
      ])
      for (const [index, result] of results.entries()) assertRan(result, `${names[index]}\n`)
    })

    test('output past the cap keeps its head and tail', async () => {
      const result = await remote.exec("'head'; $row = 'x' * 9999; 1..1000 | % { $row }; 'tail'")
      assert.ok(result.ok)
      assert.ok(result.stdout.startsWith('head\nx') && result.stdout.endsWith('x\ntail\n'))
      assert.ok(result.stdout.length < 8.1 * 2 ** 20)
    })

    test('all of that took one terminal a device', async () => {
      assert.equal((await remote.standIn.allSessions()).length, 2)
    })
  })
}

function hasEnded({ standIn }, pid) {
  return until(async () => (await standIn.processes()).every((process) => process.pid !== pid))
}
