import assert from 'node:assert/strict'
import { readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { startRemoteHost } from '../support/remote-host.js'

test('a link in the workspace leads neither a download nor an upload out of it', async (t) => {
  const { host, standIn, uuyc } = await startRemoteHost(t, { mode: 'workspace-write', config: { trustedDevices: ['书房台式机'] } })
  writeFileSync(join(standIn.deviceDir(), 'remote'), 'remote')
  writeFileSync(join(host.outside, 'private'), 'private')
  for (const [name, target] of [['folder', '.'], ['file', 'private'], ['dangling', 'new']]) symlinkSync(join(host.outside, target), join(host.workspace, name))

  for (const local_path of ['folder/new', 'file', 'dangling', 'folder/workspace/../new']) {
    assert.equal((await uuyc('download', { local_path, remote_path: 'remote', overwrite: true })).isError, true, local_path)
  }
  assert.deepEqual([readdirSync(host.outside).toSorted(), readFileSync(join(host.outside, 'private'), 'utf8')], [['private', 'workspace'], 'private'])
  assert.match((await uuyc('upload', { local_path: 'file', remote_path: 'copy' })).text, /nobody could be asked/)
})
