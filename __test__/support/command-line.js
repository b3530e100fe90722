// The command line as its own process, in a folder that lasts as long as the suite.

import { execFile } from 'node:child_process'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { after } from 'node:test'
import { root } from './tools.js'

export const folder = mkdtempSync(join(tmpdir(), 'winshell-'))
after(() => rmSync(folder, { recursive: true, force: true, maxRetries: 20 }))

export function winshell(args, env) {
  return new Promise((resolve) => {
    const options = { cwd: folder, env: { ...process.env, ...env } }
    execFile(process.execPath, [join(root, 'bin/dsh-winshell.js'), ...args], options, (error, stdout, stderr) => resolve({ code: error?.code ?? 0, stdout, stderr }))
  })
}
