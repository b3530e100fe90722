import assert from 'node:assert/strict'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { folder, winshell } from './support/command-line.js'
import { isAlive, treeCommand } from './support/commands.js'
import { until } from './support/stand-in.js'
import { root } from './support/tools.js'

test('run kills the tree at its timeout', async () => {
  const pidFile = join(folder, 'tree.pid')
  const { code, stdout } = await winshell(['run', treeCommand(folder, pidFile), '--timeout-ms', '6000'])
  assert.deepEqual([code, stdout.split('\n')[0]], [124, 'started'])
  await until(() => !isAlive(Number(readFileSync(pidFile, 'utf8'))))
})

test('detect reads hexadecimal as people write it', async () => {
  for (const hex of [['D6D0CEC4'], ['d6', 'd0', 'ce', 'c4'], ['0xD6, 0xD0, 0xCE, 0xC4'], ['D6-D0-CE-C4\r\n']]) {
    assert.equal((await winshell(['detect', ...hex])).stdout, 'detected: gbk\ndecoded: 中文\n')
  }
  const { code, stderr } = await winshell(['detect', 'D6D'])
  assert.equal(code, 2)
  assert.match(stderr, /invalid HEX/)
})

test('decode_text fails on destroyed text', async () => {
  assert.match((await winshell(['decode_text', 'ÖÐÎÄ'])).stdout, /^中文\n/)
  assert.equal((await winshell(['decode_text', '锟斤拷锟斤拷'])).code, 1)
})

test('help, version and usage errors', async () => {
  const { version } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'))
  assert.equal((await winshell(['--version'])).stdout, `dsh-winshell ${version}\n`)
  assert.match((await winshell(['--help'])).stdout, /run[^]*decode_text[^]*detect[^]*devices[^]*exec[^]*upload[^]*download[^]*doctor/)
  assert.equal((await winshell(['frobnicate'])).code, 2)
})

// Users keep recordings for bug reports, so this one, of the stand-in, must replay in every release.
test('doctor replays a recording of 0.1.0', async () => {
  const { stdout } = await winshell(['doctor', '--replay', join(root, '__test__/fixtures/recording.jsonl'), '--json'])
  const { intactRows, messages } = JSON.parse(stdout)
  assert.deepEqual({ intactRows, messages }, { intactRows: 41, messages: 13 })
})

test('doctor refuses a recording that it could not save, before any check', async () => {
  const { stderr } = await winshell(['doctor', '--device', 'pc', '--record', 'missing/traffic.jsonl'])
  assert.match(stderr, /invalid --record/)
  assert.ok(!existsSync(join(folder, 'missing')))
})
