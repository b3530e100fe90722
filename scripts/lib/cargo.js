// Builds the addon, and the stand-in for uuyc-cli that the tests drive.

import { copyFileSync, existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { platform } from '../../shim/native.js'
import { capture, root } from './run.js'

/**
 * @typedef {object} Build
 * @property {string[]} [command] in place of `cargo build`
 * @property {string} [target] a Rust target, when cross-building
 * @property {NodeJS.ProcessEnv} [env]
 * @property {boolean} [withTests] also builds what `cargo test` runs, which then shares every dependency
 */

/** Where shim/native.js looks first for a platform's binary. */
export function addonPath(name = platform()) {
  return join(root, `winshell.${name}.node`)
}

/**
 * A debug binary is many times slower, and must never be packed for a user. A file beside it marks it.
 * @param {string} addon
 */
const debugMark = (addon) => `${addon}.debug`

/** @param {string} [name] */
export function hasDebugAddon(name) {
  return existsSync(addonPath(name)) && existsSync(debugMark(addonPath(name)))
}

/** @param {Build & { name?: string, debug?: boolean }} [options] */
export function buildAddon({ name, debug = false, ...build } = {}) {
  const files = artifacts(debug ? [] : ['--package', 'dsh-winshell', '--release'], build)
    .filter(({ target }) => target.name === 'dsh_winshell')
    .flatMap(({ filenames }) => filenames)
  return install(files.find((file) => /\.(so|dylib|dll)$/.test(file)), addonPath(name), debug)
}

/**
 * @param {string} library
 * @param {string} addon
 * @param {boolean} debug
 */
function install(library, addon, debug) {
  if (debug) writeFileSync(debugMark(addon), '')
  if (!existsSync(addon) || !readFileSync(addon).equals(readFileSync(library))) {
    // Writing over a library that a process has loaded would crash that process.
    const fresh = `${addon}.${process.pid}.tmp`
    copyFileSync(library, fresh)
    renameSync(fresh, addon)
  }
  if (!debug) rmSync(debugMark(addon), { force: true })
  return addon
}

/**
 * If there is a release binary, puts it back when this process ends, in place of the tests' debug one.
 * @param {string} [name]
 */
export function keepReleaseAddon(name) {
  const addon = addonPath(name)
  if (!existsSync(addon) || hasDebugAddon(name)) return
  const copy = join(root, 'target', basename(addon))
  mkdirSync(join(root, 'target'), { recursive: true })
  copyFileSync(addon, copy)
  process.on('exit', () => install(copy, addon, false))
}

/**
 * Builds the whole workspace for debugging.
 * @param {Build} [build]
 * @returns {string} the stand-in's executable
 */
export function buildStandIn(build = {}) {
  return artifacts([], build).find(({ target }) => target.name === 'uuyc-cli').executable
}

/**
 * Builds, and returns cargo's own account of where it put the results.
 * @param {string[]} args
 * @param {Build} build
 */
function artifacts(args, { command = ['cargo', 'build'], target, env, withTests }) {
  const targets = withTests ? ['--lib', '--bins', '--tests', '--examples'] : []
  const argv = [...command, ...args, ...targets, ...(target ? ['--target', target] : []), '--message-format=json-render-diagnostics']
  return capture(argv, { env })
    .split('\n')
    .map((line) => JSON.parse(line))
    .filter(({ reason }) => reason === 'compiler-artifact')
}
