// Each way to install the plugin, outside the checkout, followed by a real turn.

import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { appendFileSync, copyFileSync, cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { basename, join } from 'node:path'
import { test } from 'node:test'
import { pathToFileURL } from 'node:url'
import { platform } from '../../shim/native.js'
import { printCommand } from '../support/commands.js'
import { createDsh, execute, succeeded, temporaryFolder } from '../support/headless.js'
import { until } from '../support/host.js'
import { provided, root } from '../support/tools.js'

const BINARY = `winshell.${platform()}.node`
const PNPMS = [10, 11, 12].map((major) => ({ name: `pnpm ${major}`, pnpm: provided(`WINSHELL_PNPM_${major}`) }))

/** Builds from source share their compiled dependencies, and skip the minutes of optimising. */
const QUICK_BUILD = {
  CARGO_TARGET_DIR: join(root, 'target', 'install-tests'),
  CARGO_PROFILE_RELEASE_OPT_LEVEL: '0',
  CARGO_PROFILE_RELEASE_LTO: 'off',
  CARGO_PROFILE_RELEASE_CODEGEN_UNITS: '16',
}

/** The project as it is after a clone, with nothing installed or built. */
function freshCheckout(t) {
  const checkout = join(temporaryFolder(t), 'dsh-winshell')
  cpSync(root, checkout, { recursive: true, filter: (path) => !/^(\.git|\.cache|node_modules|target|.*\.(node|debug|tgz))$/.test(basename(path)) })
  return checkout
}

async function assertWorks(dsh) {
  const { results } = succeeded(await dsh.turn([['encoding_run', { command: printCommand(dsh.workspace, 'd6d0cec40a') }]]))
  assert.deepEqual(results, ['中文\n[encoding: gbk (auto-detected)]\n[exit code: 0]'])
}

/** An empty registry that asks no other. */
async function startRegistry(t) {
  const probe = createServer().listen(0, '127.0.0.1')
  await once(probe, 'listening')
  const address = `127.0.0.1:${probe.address().port}`
  await once(probe.close(), 'close')

  const config = join(temporaryFolder(t), 'config.yaml')
  const packages = { '**': { access: '$all', publish: '$all' } }
  writeFileSync(config, JSON.stringify({ storage: 'storage', listen: address, uplinks: {}, packages, max_body_size: '500mb', web: { enable: false } }))
  const server = spawn(process.execPath, [provided('WINSHELL_VERDACCIO'), '--config', config], { stdio: 'ignore' })
  t.after(() => server.kill())
  await until(() => fetch(`http://${address}/-/ping`).catch(() => false))
  return address
}

test('from a registry, which gives only the binary for this machine', async (t) => {
  const address = await startRegistry(t)
  const registry = `--registry=http://${address}`
  const checkout = freshCheckout(t)
  const platforms = readdirSync(join(root, 'npm'))
  assert.equal(platforms.length, 7)
  for (const name of platforms) writeFileSync(join(checkout, `winshell.${name}.node`), 'for another machine')
  copyFileSync(join(root, BINARY), join(checkout, BINARY))
  succeeded(await execute([process.execPath, 'scripts/release.js', registry, `--//${address}/:_authToken=anyone`], { cwd: checkout }))

  for (const { name, pnpm } of PNPMS) {
    await t.test(name, async (t) => {
      const dsh = createDsh(t, { pnpm })
      succeeded(await dsh.add('dsh-winshell', registry))
      const binaries = readdirSync(join(dsh.profile, 'node_modules'), { recursive: true }).filter((file) => file.endsWith('.node'))
      assert.deepEqual(binaries, [join(`dsh-winshell-${platform()}`, BINARY)])
      assert.equal(JSON.parse(readFileSync(join(dsh.installed, 'package.json'))).scripts, undefined)
      await assertWorks(dsh)
    })
  }
})

for (const { name, pnpm } of PNPMS) {
  test(`from a tarball, which needs no other package, with ${name}`, async (t) => {
    const dsh = createDsh(t, { pnpm })
    succeeded(await dsh.add(await dsh.pack(), '--offline'))
    await assertWorks(dsh)
  })

  test(`from a linked folder, with ${name}`, async (t) => {
    const checkout = freshCheckout(t)
    copyFileSync(join(root, BINARY), join(checkout, BINARY))
    const dsh = createDsh(t, { pnpm })
    succeeded(await dsh.add(checkout))
    await assertWorks(dsh)
  })

  test(`from git, once its build is allowed, with ${name}`, async (t) => {
    const checkout = freshCheckout(t)
    const git = async (...args) => succeeded(await execute(['git', '-c', 'user.name=test', '-c', 'user.email=test@localhost', ...args], { cwd: checkout }))
    await git('init')
    await git('add', '.')
    await git('commit', '--no-gpg-sign', '--message=test')
    const url = `git+${pathToFileURL(checkout)}`
    const dsh = createDsh(t, { pnpm, env: QUICK_BUILD })

    const refusal = await dsh.add(url)
    assert.match(refusal.output, /GIT_DEP_PREPARE_NOT_ALLOWED/)
    const [, setting, entry] = /^ *((?:allowBuilds|onlyBuiltDependencies):)\r?\n *(.*)/m.exec(refusal.output)
    appendFileSync(join(dsh.profile, 'pnpm-workspace.yaml'), `\n${setting}\n  ${entry}\n`)
    succeeded(await dsh.add(url))
    await assertWorks(dsh)
  })
}

test('from a tarball of a fresh checkout, which packing builds', async (t) => {
  const dsh = createDsh(t, { env: QUICK_BUILD })
  succeeded(await dsh.add(await dsh.pack(freshCheckout(t))))
  await assertWorks(dsh)
})

test('from a tarball of a checkout in which tests ran, which carries none of their debug binaries', async (t) => {
  const checkout = freshCheckout(t)
  for (const name of readdirSync(join(root, 'npm'))) {
    for (const file of [`winshell.${name}.node`, `winshell.${name}.node.debug`]) writeFileSync(join(checkout, file), 'left by tests')
  }
  const dsh = createDsh(t, { env: QUICK_BUILD })
  succeeded(await dsh.add(await dsh.pack(checkout)))
  assert.deepEqual(readdirSync(dsh.installed).filter((file) => file.includes('.node')), [BINARY])
  await assertWorks(dsh)
})

test("`npm start` in a fresh checkout gives only the command line's output and exit code", async (t) => {
  const checkout = freshCheckout(t)
  const elsewhere = temporaryFolder(t)
  const start = (...args) =>
    execute([process.execPath, provided('npm_execpath'), '--prefix', checkout, 'start', '--', ...args], { cwd: elsewhere, env: QUICK_BUILD })
  assert.equal(succeeded(await start('detect', 'D6D0CEC4')).stdout, 'detected: gbk\ndecoded: 中文\n')

  writeFileSync(join(elsewhere, 'here.cjs'), 'console.log(process.argv[2]); process.exitCode = 7')
  const { code, stdout, stderr } = await start('run', 'node here.cjs "a  b"')
  assert.deepEqual({ code, first: stdout.split('\n')[0], stderr }, { code: 7, first: 'a  b', stderr: '' })
})
