// npm run build:all [-- <platform>…]: cross-builds the release binaries, and checks each one.

import { statSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { cached } from './lib/cache.js'
import { buildAddon } from './lib/cargo.js'
import { crossRust, debianPackages, pipInstall, WINDOWS_TARGET } from './lib/cross.js'
import { PLATFORMS } from './lib/platforms.js'
import { capture, Failure } from './lib/run.js'

const SIZE_LIMIT = 10_000_000
const [ZIG, ZIGBUILD] = ['0.15.2', '0.24.1']

/**
 * Zig links for every target but Windows on x64, and their standard libraries are built along with the addon.
 * @param {string} target
 */
function crossBuild(target) {
  const env = crossRust()
  if (target === WINDOWS_TARGET) return { target, env }

  const zig = cached(`zig-${ZIG}-${ZIGBUILD}`, (folder) => pipInstall(folder, [`ziglang==${ZIG}`, `cargo-zigbuild==${ZIGBUILD}`]))
  // musl links statically by default, which rules out a shared library.
  const RUSTFLAGS = target.includes('musl') ? '-Ctarget-feature=-crt-static' : undefined
  const PATH = join(zig, 'bin') + delimiter + env.PATH
  // RUSTC_BOOTSTRAP lets a stable compiler take these options. A stripped binary has no use for std's backtrace printer.
  const command = ['cargo-zigbuild', 'zigbuild', '-Zbuild-std=std,panic_unwind', '-Zbuild-std-features=panic-unwind']
  return { target, env: { ...env, PATH, RUSTFLAGS, RUSTC_BOOTSTRAP: '1' }, command }
}

/**
 * What would keep a binary from loading on a user's machine, or make it too large to ship.
 * @param {string} name
 * @param {string} file
 */
function faults(name, file) {
  const { size } = statSync(file)
  const found = size > SIZE_LIMIT ? [`${size} bytes, over the limit of ${SIZE_LIMIT}`] : []
  const headers = capture(['llvm-objdump-14', '--private-headers', file])
  for (const [, library] of headers.matchAll(/DLL Name: (lib\S+)/g)) found.push(`imports ${library}, which Windows lacks`)
  for (const [version, minor] of headers.matchAll(/GLIBC_2\.(\d+)/g)) if (Number(minor) > 17) found.push(`needs ${version}`)
  return found.map((fault) => `${name}: ${fault}`)
}

const targets = new Map(Object.entries(PLATFORMS))
const names = process.argv.length > 2 ? process.argv.slice(2) : [...targets.keys()]
const unknown = names.find((name) => !targets.has(name))
if (unknown) throw new Failure(`there is no platform ${unknown}: expected ${[...targets.keys()].join(', ')}`)

debianPackages('llvm-14')
const found = names.flatMap((name) => {
  const file = buildAddon({ name, ...crossBuild(String(targets.get(name))) })
  console.log(`${name}: ${(statSync(file).size / 1e6).toFixed(2)} MB`)
  return faults(name, file)
})
if (found.length > 0) throw new Failure(found.join('\n'))
