// Building for other platforms, on Debian 12 for x64.

import { spawnSync } from 'node:child_process'
import { join } from 'node:path'
import { cached, fingerprint } from './cache.js'
import { capture, Failure, pathWith, root, run } from './run.js'
import { condaPackage } from './tools.js'

export const WINDOWS_TARGET = 'x86_64-pc-windows-gnu'

export const toolchain = join(root, 'scripts', 'toolchain')

/**
 * Installs those of some Debian packages that are missing.
 * @param {...string} packages
 */
export function debianPackages(...packages) {
  if (process.platform !== 'linux') throw new Failure('cross-building needs Debian. `npm test` and `npm run build` work on this machine.')
  const missing = packages.filter((name) => !String(spawnSync('dpkg', ['--status', name]).stdout).includes('install ok installed'))
  if (missing.length === 0) return
  const apt = [...(process.getuid?.() === 0 ? [] : ['sudo']), 'apt-get', '-qq', '-o', 'DPkg::Lock::Timeout=600']
  run([...apt, 'update'])
  run([...apt, 'install', '--no-install-recommends', ...missing], { env: { DEBIAN_FRONTEND: 'noninteractive' } })
}

/**
 * Makes a folder a Python environment, and runs `pip install` in it.
 * @param {string} folder
 * @param {string[]} args
 */
export function pipInstall(folder, args) {
  debianPackages('python3-venv')
  run(['python3', '-m', 'venv', folder])
  run([join(folder, 'bin', 'pip'), 'install', '--quiet', ...args])
}

/** The environment in which cargo builds for Windows on x64, and has the sources for other targets. */
export function crossRust() {
  debianPackages('gcc-mingw-w64-x86-64-win32')
  const version = capture(['rustc', '--version']).split(' ')[1]
  const script = join(toolchain, 'rust.sh')
  const folder = cached(`rust-${version}-${fingerprint(script)}`, (cwd) => {
    run(['bash', script, join(condaPackage('rust-src', version), 'lib', 'rustlib', 'src')], { cwd, env: { RUSTC_WORKSPACE_WRAPPER: undefined } })
  })
  return { PATH: pathWith(join(folder, 'bin')), LIBNODE_PATH: join(folder, 'libnode') }
}
