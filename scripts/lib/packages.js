// Lays out the packages that go to a registry: one for each platform, and the main one that picks
// among them.
//
// The checkout's package.json names no platform package. If it did, `npm ci` and a tarball from
// `pnpm pack` would ask the registry for a version that isn't there until it is published.

import { cpSync, existsSync, readFileSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { addonPath, hasDebugAddon } from './cargo.js'
import { Failure, root } from './run.js'

/**
 * @param {string} destination
 * @param {string[]} platforms
 * @returns {string[]} the packages' folders, in the order in which to publish them
 */
export function stagePackages(destination, platforms) {
  const { scripts: _scripts, devDependencies: _devDependencies, ...main } = manifestIn(root)
  const { name, version, license, repository } = main

  /**
   * @param {{ name: string } & Record<string, unknown>} manifest
   * @param {string[]} files
   */
  const stage = (manifest, files) => {
    const folder = join(destination, manifest.name)
    for (const file of [join(root, 'LICENSE'), ...files]) cpSync(file, join(folder, basename(file)), { recursive: true })
    writeFileSync(join(folder, 'package.json'), `${JSON.stringify(manifest, null, 2)}\n`)
    return folder
  }

  const folders = platforms.map((platform) => {
    if (!existsSync(addonPath(platform)) || hasDebugAddon(platform)) {
      throw new Failure(`there is no release binary for ${platform}: run \`npm run build:all\``)
    }
    return stage({ ...manifestIn(join(root, 'npm', platform)), version, license, repository }, [addonPath(platform)])
  })
  /** @type {string[]} */
  const files = main.files.filter((/** @type {string} */ file) => !file.endsWith('.node'))
  const optionalDependencies = Object.fromEntries(platforms.map((platform) => [`${name}-${platform}`, version]))
  const contents = [...files, 'README.md'].map((file) => join(root, file)).filter(existsSync)
  return [...folders, stage({ ...main, files, optionalDependencies }, contents)]
}

/** @param {string} folder */
function manifestIn(folder) {
  return JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'))
}
