// From `pnpm pack` to a model's turn, through the real dsh command line and its loader.

import assert from 'node:assert/strict'
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { platform } from '../shim/native.js'
import { printCommand } from './support/commands.js'
import { createDsh, succeeded } from './support/headless.js'
import { installHelper } from './support/remote.js'
import { createStandIn } from './support/stand-in.js'
import { root } from './support/tools.js'

const BINARY = `winshell.${platform()}.node`
const binariesIn = (folder) => readdirSync(folder).filter((file) => file.endsWith('.node'))

test('the packed plugin', async (t) => {
  const dsh = createDsh(t)
  const built = readFileSync(join(root, BINARY))
  succeeded(await dsh.add(await dsh.pack()))

  await t.test('carries every built binary as it was, and no source', () => {
    assert.deepEqual(binariesIn(dsh.installed), binariesIn(root))
    assert.ok(readFileSync(join(dsh.installed, BINARY)).equals(built))
    const rest = readdirSync(dsh.installed).filter((file) => !/\.(node|md)$/.test(file))
    assert.deepEqual(rest.toSorted(), ['LICENSE', 'bin', 'cordis.patch.yml', 'index.d.ts', 'index.js', 'locale', 'package.json', 'shim'])
  })

  await t.test('is a layer of the config', async () => {
    assert.match(succeeded(await dsh.dumpConfig()).stdout, /# == dsh-winshell\r?\n- id: winshell\r?\n {2}name: dsh-winshell/)
  })

  await t.test('answers a turn that calls all three tools', async (t) => {
    const standIn = await createStandIn()
    t.after(standIn.dispose)
    // Typing the helper takes Wine minutes, and windows/chinese/remote.test.js does it there.
    if (process.env.WINSHELL_WINE) installHelper(standIn)
    dsh.configure({ cliPath: standIn.cliPath, trustedDevices: [standIn.device.id] })
    const { stdout, results } = succeeded(
      await dsh.turn([
        ['encoding_run', { command: printCommand(dsh.workspace, 'd6d0cec40a', '', 3) }],
        ['encoding_decode', { text: '璇诲彇閰嶇疆鏂囦欢' }],
        ['uuyc_terminal', { action: 'exec', target: standIn.device.name, command: '"远程 😀 " + 6 * 7; exit 5' }],
      ]),
    )
    assert.equal(stdout.trim(), 'done')
    assert.equal(results[0], '中文\n[encoding: gbk (auto-detected)]\n[exit code: 3]')
    assert.match(results[1], /^读取配置文件$/m)
    assert.match(results[2], /^远程 😀 42\n(.*\n)*\[exit code: 5\]$/m)
    assert.deepEqual(await standIn.sessions(), [], 'dsh left a terminal open when it ended')
  })

  await t.test('names the setting that lets a headless turn reach a device', async (t) => {
    const standIn = await createStandIn()
    t.after(standIn.dispose)
    dsh.configure({ cliPath: standIn.cliPath })
    const { results } = succeeded(await dsh.turn([['uuyc_terminal', { action: 'exec', target: standIn.device.id, command: 'hostname' }]]))
    assert.match(results[0], /trustedDevices/)
    assert.deepEqual(await standIn.allSessions(), [])
  })

  await t.test('fails at load on bad config, naming the key', async () => {
    dsh.configure({ execTimeoutMs: 'soon' })
    const { code, stderr, tools } = await dsh.turn([])
    assert.notEqual(code, 0)
    assert.match(stderr, /execTimeoutMs.*expected|expected.*execTimeoutMs/)
    assert.deepEqual(tools, [])
  })

  const damaged = { missing: undefined, empty: '', 'not a library': 'text'.repeat(100), 'cut short': built.subarray(0, built.length >> 4) }
  for (const [damage, contents] of Object.entries(damaged)) {
    await t.test(`lets dsh boot when its binary is ${damage}, and says what to do`, async () => {
      dsh.configure({})
      // Removed first, as it may be a hard link into pnpm's store.
      rmSync(join(dsh.installed, BINARY), { force: true })
      if (contents !== undefined) writeFileSync(join(dsh.installed, BINARY), contents)
      const { stderr, tools } = succeeded(await dsh.turn([]))
      assert.match(stderr, /dsh-winshell.*binary.*Reinstall dsh-winshell/s)
      assert.ok(tools.includes('read') && !tools.includes('encoding_run'), String(tools))
    })
  }
})
