// Finds and loads the compiled addon.

import { createRequire } from 'node:module'

export const require = createRequire(import.meta.url)
// An ES import of node:fs would also load its streams and promises, at a cost to dsh's start.
const fs = /** @type {typeof import('node:fs')} */ (require('node:fs'))

/** @type {any} */
let addon

/** @type {() => any} the addon's exports. Throws, saying what to do, if this machine has no working binary. */
export const native = () => (addon ??= load(platform()))

/** @type {(warn?: (message: string) => void) => any} the addon, if it loads. Throwing would stop dsh from booting. */
export function loaded(warn) {
  try {
    return native()
  } catch (error) {
    return void warn?.(`its tools are off. ${/** @type {Error} */ (error).message}`)
  }
}

/** This machine's name among the prebuilt binaries, such as `win32-x64` or `linux-x64-gnu`. */
export function platform() {
  const name = `${process.platform}-${process.arch}`
  if (process.platform !== 'linux') return name
  // Asking process.report which C library is loaded takes many times longer.
  const maps = '/proc/self/maps'
  const isGlibc = !fs.existsSync(maps) || /\/libc(\.so\.6|-2\.\d+)/.test(fs.readFileSync(maps, 'latin1'))
  return `${name}-${isGlibc ? 'gnu' : 'musl'}`
}

/** @param {string} name */
function load(name) {
  const remedy = 'Reinstall dsh-winshell with optional dependencies enabled, or run `npm run build` in a checkout of its source; then restart dsh.'
  const file = resolve(`../winshell.${name}.node`) ?? resolve(`dsh-winshell-${name}`)
  if (!file) throw new Error(`dsh-winshell has no binary for ${name}. ${remedy}`)
  try {
    if (process.platform === 'linux' && isCutShort(file)) throw new Error('the file is incomplete')
    return require(file)
  } catch (cause) {
    const reason = /** @type {Error} */ (cause).message.trim()
    throw new Error(`dsh-winshell can't load its binary ${file} (${reason}). ${remedy}`, { cause })
  }
}

/** @param {string} specifier */
function resolve(specifier) {
  try {
    return require.resolve(specifier)
  } catch {
    // Not installed here: the caller has another place to look, or a better message.
    return undefined
  }
}

/**
 * Linux maps a truncated library without complaint and then kills the process with SIGBUS. A whole
 * 64-bit ELF file reaches past the offset of its section table, which its header holds at byte 40.
 * @param {string} file
 */
function isCutShort(file) {
  const header = Buffer.alloc(48)
  const descriptor = fs.openSync(file, 'r')
  try {
    fs.readSync(descriptor, header)
    return header.toString('latin1', 0, 5) === '\x7fELF\x02' && header.readBigUInt64LE(40) >= fs.fstatSync(descriptor).size
  } finally {
    fs.closeSync(descriptor)
  }
}
