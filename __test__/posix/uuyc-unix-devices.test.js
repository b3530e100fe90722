// macOS and Linux devices.
import assert from 'node:assert/strict'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { startRemoteHost } from '../support/remote-host.js'

// The older dialect gives a platform only as a number that we don't know.
for (const [dialect, platform] of [['A', 'macOS'], ['B', 'Linux']]) {
  test(`${dialect}: a ${platform} device with pwsh runs bash and takes files`, async (t) => {
    const { host, standIn, uuyc } = await startRemoteHost(t, { standIn: { dialect, device: { platform, pwsh: true } }, mode: 'workspace-write', answer: 'allowed-once' })
    const { value, text } = await uuyc('exec', { shell: 'bash', command: 'read -r word; echo "$word $((6 * 7))"; exit 3', stdin: '中文\n' })
    assert.deepEqual([value.stdout, value.exitCode], ['中文 42\n', 3], text)
    assert.match(host.asked[0], /~\/.local\/share\/dsh-winshell/)
    writeFileSync(join(host.workspace, 'at 12:00'), 'text')
    assert.ok((await uuyc('upload', { local_path: 'at 12:00', remote_path: 'logs/' })).value.ok)
    assert.equal(readFileSync(join(standIn.deviceDir(), 'logs/at 12:00'), 'utf8'), 'text')
  })
}

test('a device without pwsh is told what to install', async (t) => {
  const { uuyc } = await startRemoteHost(t)
  assert.match((await uuyc('exec', { target: 'MacBook', command: '1' })).text, /install PowerShell 7/)
})
