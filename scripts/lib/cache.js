// Fetched tools live in one folder a user, shared by all checkouts.

import { createHash } from 'node:crypto'
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { join, resolve } from 'node:path'

const { WINSHELL_CACHE, XDG_CACHE_HOME, LOCALAPPDATA } = process.env
const cache = resolve(WINSHELL_CACHE || join(XDG_CACHE_HOME || LOCALAPPDATA || join(homedir(), '.cache'), 'dsh-winshell'))

/**
 * The folder of a tool, which `install` fills on first use. It is filled in place, since some tools
 * record their own path; the stamp comes last, so an interrupted install starts again.
 * @param {string} name must change whenever the contents would
 * @param {(folder: string) => void} install
 */
export function cached(name, install) {
  const folder = join(cache, name)
  const stamp = join(folder, '.ready')
  if (existsSync(stamp)) return folder
  const lock = `${folder}.lock`
  acquire(lock)
  try {
    if (!existsSync(stamp)) {
      console.error(`Setting up ${folder}`)
      fill(folder, install)
      writeFileSync(stamp, '')
    }
  } finally {
    rmSync(lock, { force: true })
  }
  return folder
}

/**
 * Downloads fail now and then, so an install gets a second try.
 * @param {string} folder
 * @param {(folder: string) => void} install
 */
function fill(folder, install, triesLeft = 1) {
  rmSync(folder, { recursive: true, force: true })
  mkdirSync(folder)
  try {
    install(folder)
  } catch (error) {
    if (triesLeft === 0) throw error
    console.error(`${error}. Trying again.`)
    fill(folder, install, triesLeft - 1)
  }
}

/**
 * A short name for the contents of some files.
 * @param {...string} files
 */
export function fingerprint(...files) {
  return files.reduce((hash, file) => hash.update(readFileSync(file)), createHash('sha256')).digest('hex').slice(0, 12)
}

/** @param {string} lock */
function acquire(lock) {
  mkdirSync(cache, { recursive: true })
  for (let waited = false; ; waited = true) {
    try {
      return writeFileSync(lock, String(process.pid), { flag: 'wx' })
    } catch (error) {
      if (errorCode(error) !== 'EEXIST') throw error
    }
    if (!waited) console.error(`Waiting for ${lock}`)
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 500)
    try {
      process.kill(Number(readFileSync(lock, 'utf8')), 0)
    } catch (error) {
      // Its owner died. Any other error means that the lock is gone already.
      if (errorCode(error) === 'ESRCH') rmSync(lock, { force: true })
    }
  }
}

/** @param {unknown} error */
function errorCode(error) {
  return /** @type {NodeJS.ErrnoException} */ (error).code
}
