// A command reaches cmd exactly as it was written, on any code page.

import assert from 'node:assert/strict'
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { after, describe, test } from 'node:test'
import { isAlive, nodeCommand, treeCommand } from '../support/commands.js'
import { startHost, until } from '../support/host.js'
import { routes } from '../support/windows.js'

const host = await startHost()
after(() => host.close())
const showArguments = nodeCommand(host.workspace, 'console.log(JSON.stringify(process.argv.slice(2)))')
process.env.WINSHELL_WORD = 'word'
writeFileSync(join(host.workspace, 'tool.cmd'), '@echo [%*]\r\n@set SET_BY_TOOL=yes\r\n@if "%3"=="" exit /b 0\r\n@exit /b %3\r\n')

const OUTPUTS = [
  // https://github.com/zeroclaw-labs/zeroclaw/issues/7083
  ['echo "two words" & if exist "%SystemRoot%" echo found', '"two words" \nfound\n'],
  // https://github.com/openai/codex/issues/32402
  ['"%ComSpec%" /d /c echo ok', 'ok\n'],
  ['echo a^&b ^^ ^| ^> c', 'a&b ^ | > c\n'],
  ['echo hi! !WINSHELL_WORD! !', 'hi! !WINSHELL_WORD! !\n'],
  ['echo "unclosed & echo more', '"unclosed & echo more\n'],
  ['echo C:\\a\\ "C:\\b\\" \\"', 'C:\\a\\ "C:\\b\\" \\"\n'],
  // One line has the command line's rules for `%`, and several have a batch file's.
  ['echo %WINSHELL_WORD% %WINSHELL_UNSET% 100%', 'word %WINSHELL_UNSET% 100%\n'],
  ['echo %WINSHELL_WORD% [%WINSHELL_UNSET%]\necho 100%%', 'word []\n100%\n'],
  ['for %i in (a b) do @echo %i', 'a\nb\n'],
  ['set n=2\r\nfor %%i in (a b) do (\r\n  echo %%i%n%\r\n)', 'a2\nb2\n'],
  ['goto end\necho skipped\n:end\necho reached', 'reached\n'],
  [`echo ${'x'.repeat(8095)}`, `${'x'.repeat(8095)}\n`],
  // https://github.com/SWE-agent/mini-swe-agent/issues/885
  ['python -c "print(chr(0x2705))"', '✅\n'],
]

for (const [route, run] of Object.entries(routes(host))) {
  describe(route, () => {
    for (const [command, expected] of OUTPUTS) {
      test(JSON.stringify(command.slice(0, 70)), async () => {
        const { stdout, stderr, exitCode } = await run(command)
        assert.deepEqual({ stdout, stderr, exitCode }, { stdout: expected, stderr: '', exitCode: 0 })
      })
    }

    test("a program's arguments arrive whole, from one line and from several", async () => {
      const line = `${showArguments} "a  b" 中文😀 "表 ソ 😀" "x&y|z" "^" "!x!" a^&b "say ""hi""" ""`
      // Without its extension, a program might be a batch file.
      for (const command of [line, `rem 注释\n${line}`, `rem\n${line.replace(/^".*?"/, 'node')}`]) {
        assert.deepEqual(JSON.parse((await run(command)).stdout), ['a  b', '中文😀', '表 ソ 😀', 'x&y|z', '^', '!x!', 'a&b', 'say "hi"', ''])
      }
    })

    test('a script goes on after a program that is a batch file, as npm is', async () => {
      const command = 'tool one\nif exist tool.cmd (tool two) else echo no\nfor %%i in (3 4) do tool %%i\ntool "^" %WINSHELL_WORD% 5 && echo no\necho %errorlevel% %SET_BY_TOOL%\ntool a b 6'
      const { stdout, exitCode } = await run(command)
      assert.deepEqual([stdout, exitCode], ['[one]\n[two]\n[3]\n[4]\n["^" word 5]\n5 yes\n[a b 6]\n', 6])
      assert.equal((await run('tool a b 7')).exitCode, 7)
    })

    test('exit codes are whole', async () => {
      const codes = { 'exit 300': 300, 'exit /b 3': 3, 'echo a\nexit /b 4': 4, 'echo a\nnode -e "process.exit(5)"': 5 }
      for (const [command, code] of Object.entries(codes)) assert.equal((await run(command)).exitCode, code, command)
    })

    test('a last rd or redirection that fails is no success', async () => {
      for (const command of ['rd no-such\\folder', 'echo x> no-such\\file']) {
        for (const before of ['', 'echo a\n']) assert.notEqual((await run(before + command)).exitCode, 0, before + command)
      }
      assert.deepEqual((await run('rd no-such 2>nul\necho a >&2')).stderr, 'a \n')
    })

    test('workdir may hold Chinese, spaces and what cmd treats specially', async () => {
      const workdir = '我的 项目 (a&b) 100%!'
      mkdirSync(join(host.workspace, workdir), { recursive: true })
      for (const command of ['node -p "process.cwd()"', 'rem\nnode -p "process.cwd()"']) {
        assert.equal((await run(command, { workdir })).stdout, `${join(host.workspace, workdir)}\n`)
      }
    })

    test("a program in the working directory can't pose as the shell", async () => {
      const workdir = join(host.workspace, 'planted')
      mkdirSync(workdir, { recursive: true })
      for (const name of ['cmd', 'powershell']) writeFileSync(join(workdir, `${name}.exe`), 'not a program')
      for (const shell of ['cmd', 'powershell']) assert.equal((await run('echo real', { workdir, shell })).stdout, 'real\n')
    })

    // https://github.com/sjh9714/dsh-win32/issues/78
    test("a daemon that holds the pipe doesn't hold the call", async () => {
      const daemon = "powershell '-NoProfile -Command Start-Sleep 600' -WorkingDirectory $env:SystemRoot"
      const { stdout, exitCode, timedOut } = await run(`powershell -NoProfile -Command "(Start-Process -PassThru -NoNewWindow ${daemon}).Id"`)
      assert.deepEqual([exitCode, timedOut], [0, false])
      assert.match(stdout, /^\d+\n$/)
      if (isAlive(Number(stdout))) process.kill(Number(stdout))
    })
  })
}

test('on the command line, a timeout kills the tree and keeps the output so far', async () => {
  const pidFile = join(host.workspace, 'tree.pid')
  const { stdout, timedOut } = await routes(host)['on the command line'](treeCommand(host.workspace, pidFile), { timeoutMs: 8000 })
  assert.deepEqual([stdout, timedOut], ['started\n', true])
  await until(() => !isAlive(Number(readFileSync(pidFile, 'utf8'))))
})

test("a line past cmd's limit is refused, and nothing of it runs", async () => {
  const { text } = await host.call('encoding_run', { command: `echo x> ran.txt\necho ${'x'.repeat(8200)}` })
  assert.match(text, /^Error: invalid command: expected at most 8100 characters a line.*powershell/)
  assert.ok(!existsSync(join(host.workspace, 'ran.txt')))
})

test('a batch file is gone after its run', async () => {
  const { value } = await host.call('encoding_run', { command: `rem\n${showArguments} "%~f0"` })
  const [file] = JSON.parse(value.stdout)
  assert.match(file, /\.cmd$/)
  assert.ok(!existsSync(file))
})

test('a network directory is refused, where cmd would run the command in another', async () => {
  for (const workdir of ['\\\\localhost\\share', '//localhost/share/a', '\\\\?\\UNC\\localhost\\share']) {
    assert.match((await host.call('encoding_run', { command: 'cd', workdir })).text, /^Error: invalid workdir: cmd cannot work in the network directory.*powershell/)
  }
  assert.equal((await host.call('encoding_run', { command: 'cd', workdir: `\\\\?\\${host.workspace}` })).value.stdout, `${host.workspace}\n`)
})

test("PowerShell 7's module folders are not handed on to Windows PowerShell", async (t) => {
  const seven = ['C:\\Users\\me\\文档\\PowerShell\\Modules', 'C:\\Program Files\\PowerShell\\Modules', 'c:\\program files\\powershell\\7\\Modules']
  const others = ['C:\\Program Files\\WindowsPowerShell\\Modules', 'C:\\SQL Server\\160\\Tools\\PowerShell\\Modules\\']
  const { PSModulePath = '' } = process.env
  t.after(() => Object.assign(process.env, { PSModulePath }))
  process.env.PSModulePath = [...seven, ...others].join(';')
  assert.equal((await host.call('encoding_run', { command: 'echo %PSModulePath%' })).value.stdout, `${others.join(';')}\n`)
})

test('a shell that dies at its start gets a cause, and in the sandbox the way to escalate', async () => {
  const crash = nodeCommand(host.workspace, "console.error('0 [main] bash (7) *** fatal error - CreateFileMapping S-1-5-21.1, Win32 error 5.  Terminating.'); process.exitCode = 256")
  const confined = { agent: host.newAgent('read-only') }
  for (const [command, cause] of [[crash, /Git Bash/], ['exit -1073741502', /0xC0000142/]]) {
    const { text, value } = await host.call('encoding_run', { command }, confined)
    assert.match(text, new RegExp(`\\[sandbox: .*${cause.source}.*sandbox_permissions "danger-full-access"`))
    assert.ok(value.sandbox.denied)
    assert.doesNotMatch((await host.call('encoding_run', { command })).value.startFailure, /sandbox/)
  }
  assert.equal((await host.call('encoding_run', { command: 'echo ran& exit -1073741502' }, confined)).value.startFailure, undefined)
})
