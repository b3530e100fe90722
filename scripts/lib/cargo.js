// Builds the addon, and the stand-in for uuyc-cli that the tests drive.

import { copyFileSync, existsSync, readFileSync, renameSync } from 'node:fs'
import { join } from 'node:path'
import { platform } from '../../shim/native.js'
import { capture, root } from './run.js'

/**
 * @typedef {object} Build
 * @property {string[]} [command] in place of `cargo build`
 * @property {string} [target] a Rust target, when cross-building
 * @property {NodeJS.ProcessEnv} [env]
 */

/** Where shim/native.js looks first for a platform's binary. */
export function addonPath(name = platform()) {
  return join(root, `winshell.${name}.node`)
}

/** @param {Build & { name?: string, debug?: boolean }} [options] */
export function buildAddon({ name, debug, ...build } = {}) {
  const files = artifacts(debug ? [] : ['--package', 'dsh-winshell', '--release'], build)
    .filter(({ target }) => target.name === 'dsh_winshell')
    .flatMap(({ filenames }) => filenames)
  const library = files.find((file) => /\.(so|dylib|dll)$/.test(file))
  const addon = addonPath(name)
  if (existsSync(addon) && readFileSync(addon).equals(readFileSync(library))) return addon
  // Writing over a library that a process has loaded would crash that process.
  const fresh = `${addon}.${process.pid}.tmp`
  copyFileSync(library, fresh)
  renameSync(fresh, addon)
  return addon
}

/**
 * @param {Build} [build]
 * @returns {string} the executable
 */
export function buildStandIn(build = {}) {
  return artifacts([], build).find(({ target }) => target.name === 'uuyc-cli').executable
}

/**
 * Builds, and returns cargo's own account of where it put the results.
 * @param {string[]} args
 * @param {Build} build
 */
function artifacts(args, { command = ['cargo', 'build'], target, env }) {
  const argv = [...command, ...args, ...(target ? ['--target', target] : []), '--message-format=json-render-diagnostics']
  return capture(argv, { env })
    .split('\n')
    .map((line) => JSON.parse(line))
    .filter(({ reason }) => reason === 'compiler-artifact')
}
