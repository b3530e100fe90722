// npm run bench [-- <part>]: runs each part in a process of its own. See docs/benchmarks.md.

import { spawnSync } from 'node:child_process'
import { cpus } from 'node:os'
import { fileURLToPath } from 'node:url'

const PARTS = ['text', 'files', 'tools', 'remote', 'fleet']
// These run apart too, since a process that has grown is slow to start a child.
const TOOL_SECTIONS = ['speed', 'filter', 'stalls', 'memory', 'leaks', 'costs']
const [chosen, ...options] = process.argv.slice(2)
if (chosen && !PARTS.includes(chosen)) throw new Error(`expected one of ${PARTS.join(', ')}, got ${chosen}`)

console.log(`Node ${process.version}, ${process.platform}-${process.arch}, ${cpus().length} × ${cpus()[0].model}`)
for (const part of chosen ? [chosen] : PARTS) {
  console.log(`\n## ${part}\n`)
  const entry = fileURLToPath(new URL(`${part}/run.js`, import.meta.url))
  for (const args of part === 'tools' ? (options.length > 0 ? options : TOOL_SECTIONS).map((it) => [it]) : [options]) {
    const { status } = spawnSync(process.execPath, ['--expose-gc', entry, ...args], { stdio: 'inherit' })
    if (status !== 0) process.exitCode = 1
  }
}
