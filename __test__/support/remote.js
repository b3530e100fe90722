// uuyc_terminal in a host, aimed at the first device of a stand-in.
import assert from 'node:assert/strict'
import { createHash } from 'node:crypto'
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { startHost } from './host.js'
import { createStandIn, until } from './stand-in.js'
import { root } from './tools.js'

/** A terminal is slow to start under Wine, so windows/chinese/remote.test.js alone tries dialect A there. */
export const DIALECTS = process.platform === 'win32' ? ['B'] : ['A', 'B']

/** Leaves the helper on a stand-in's Windows devices, as an earlier dsh would have. That spares a test the typing. */
export function installHelper(standIn, devices = [standIn.device]) {
  const source = join(root, 'helper')
  const names = readdirSync(source).toSorted()
  const hash = names.reduce((sum, name) => sum.update(readFileSync(join(source, name))), createHash('sha256')).digest('hex')
  for (const { id } of devices.filter(({ platform }) => platform === 'Windows')) {
    const folder = join(standIn.localAppData(id), 'dsh-winshell', `helper-${hash.slice(0, 10)}`)
    mkdirSync(folder, { recursive: true })
    for (const name of names) writeFileSync(join(folder, name), readFileSync(join(source, name)))
  }
}

/** Takes the stand-in's settings, and the plugin's as `config`. The first device has the helper, unless it `isNew`. */
export async function startRemote({ config, isNew, ...settings } = {}) {
  const standIn = await createStandIn(settings)
  if (!isNew) installHelper(standIn)
  const pluginConfig = { cliPath: standIn.cliPath, handshakeBackoffMs: 10, ...config }
  const host = await startHost({ config: pluginConfig })
  const path = (name) => join(standIn.deviceDir(), name)

  /** Resolves to the result's fields, with its `text` and `isError`. */
  async function call(action, args, options) {
    const { value, text, isError } = await host.call('uuyc_terminal', { action, target: standIn.device.id, ...args }, options)
    return { ...value, text, isError }
  }

  return {
    standIn,
    host,
    call,
    /** A file in the directory where remote commands start. */
    path,
    read: (name) => readFileSync(path(name), 'utf8'),
    touch: (name) => writeFileSync(path(name), ''),
    /** A path in the helper's folder on the device. */
    stored: (...parts) => join(standIn.localAppData(), 'dsh-winshell', ...parts),
    appears: (name) => until(() => existsSync(path(name))),
    exec: (command, args, options) => call('exec', { command, ...args }, options),

    /** Resolves to a function that runs a command in a new session. */
    async openSession(args) {
      const { ok, text, session_id } = await call('open_session', args)
      assert.ok(ok, text)
      const run = (command, more, options) => call('run_in_session', { session_id, command, ...more }, options)
      return Object.assign(run, { id: session_id })
    },

    /** Ends the plugin and loads it again, as a new dsh would. */
    async reload() {
      await host.unload()
      await host.load(pluginConfig)
    },

    async close() {
      await host.close()
      await standIn.dispose()
    },
  }
}

/** A remote that ends with the test `t`. */
export async function remoteFor(t, options) {
  const remote = await startRemote(options)
  t.after(remote.close)
  return remote
}

/** Adds an x to the file `runs` each time it runs. */
export const COUNT_RUN = 'Add-Content runs x -NoNewline'

/** PowerShell that waits until a file is there. */
export const awaitFile = (name) => `while (!(Test-Path ${name})) { Start-Sleep -Milliseconds 50 }`

/** The calls of the CLI that opened a terminal. */
export const opens = ({ standIn }) => standIn.calls().filter(({ argv }) => argv.includes('--shell'))

export async function nothingIsLeft({ standIn }) {
  await until(async () => (await standIn.sessions()).length === 0)
  await until(async () => (await standIn.processes()).length === 0)
}

/** Asserts that a command ran to its end, and wrote exactly this. */
export function assertRan(result, stdout, { stderr = '', exitCode = 0 } = {}) {
  assert.ok(result.ok, result.text)
  assert.deepEqual({ stdout: result.stdout, stderr: result.stderr, exitCode: result.exitCode }, { stdout, stderr, exitCode })
}

/** PowerShell that runs `source`, which has no double quotes, in Node: a native program on any system. */
export function native(source) {
  return `& '${process.execPath}' -e '${source.replaceAll("'", "''")}'`
}
