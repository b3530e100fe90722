// Importing this makes each PowerShell 7 that starts from then on behave as Windows PowerShell 5.1 does
// where windows-powershell.cs says. The real 5.1 takes no notice.

import { execFileSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { existsSync, mkdirSync, readFileSync, renameSync } from 'node:fs'
import { join } from 'node:path'
import { pwsh, root } from './tools.js'

const source = join(root, '__test__', 'support', 'windows-powershell.cs')
const version = createHash('sha256').update(pwsh).update(readFileSync(source)).digest('hex').slice(0, 12)
const folder = join(root, 'target', 'windows-powershell')
const hook = join(folder, `${version}.dll`)

if (!existsSync(hook)) {
  mkdirSync(folder, { recursive: true })
  // Suites run side by side, so the file appears whole or not at all.
  const draft = join(folder, `${version}-${process.pid}.dll`)
  const compile = 'Add-Type -LiteralPath $env:SOURCE -OutputAssembly $env:DRAFT -IgnoreWarnings -ErrorAction Stop'
  execFileSync(pwsh, ['-NoProfile', '-Command', compile], { env: { ...process.env, SOURCE: source, DRAFT: draft } })
  if (!existsSync(hook)) renameSync(draft, hook)
}
process.env.DOTNET_STARTUP_HOOKS = hook
