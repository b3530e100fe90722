// The README's examples, in both languages, as a model would make those calls.
import assert from 'node:assert/strict'
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { installedDsh, succeeded } from './support/headless.js'
import { installHelper } from './support/remote.js'
import { createStandIn, manyDevices } from './support/stand-in.js'
import { root } from './support/tools.js'

const gbk = (hex) => Buffer.from(hex, 'hex')
const source = (...rate) => Buffer.concat([Buffer.from('// '), gbk('b2a8ccd8c2ca'), Buffer.from('\r\n#define BAUD '), ...rate, Buffer.from('\r\n')])

/** Each call of a README, with the lines that it is shown to give. */
function examples(file) {
  const blocks = [...readFileSync(join(root, file), 'utf8').matchAll(/```text\n([^]*?)```/g)].map(([, block]) => block).join('')
  return [...blocks.matchAll(/^(\w+) (\{.*\})\n((?: {2}.*\n)+)/gm)].map(([, name, args, shown]) => [name, JSON.parse(args), shown.trim().split(/\n */)])
}

test('the examples give what they show', async (t) => {
  const calls = examples('README.md')
  assert.equal(calls.length, 6)
  assert.deepEqual(examples('README.zh.md'), calls)

  const devices = manyDevices(2).map((device, index) => ({ ...device, name: `Build-${index + 1}` }))
  const [standIn, dsh] = await Promise.all([createStandIn({ devices }), installedDsh(t)])
  t.after(standIn.dispose)
  installHelper(standIn, devices)
  dsh.configure({ cliPath: standIn.cliPath, trustedDevices: devices.map(({ id }) => id) })
  for (const { id } of devices) writeFileSync(join(standIn.deviceDir(id), 'setup.ps1'), "\ufeff'安装完成'")
  const file = join(dsh.workspace, '驱动', '串口.c')
  mkdirSync(join(file, '..'))
  writeFileSync(file, source(Buffer.from('9600')))

  succeeded(
    await dsh.turn(async (call) => {
      for (const [name, args, shown] of calls) {
        const text = (await call(name, args)).replaceAll('\\', '/')
        for (const line of shown) assert.ok(text.includes(line), `${name} gave no ${line}:\n${text}`)
      }
    }),
  )
  assert.deepEqual(readFileSync(file), source(Buffer.from('115200 // '), gbk('b8dfcbd9')))
})
