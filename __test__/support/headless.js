// The real dsh command line in a home of its own, talking to a scripted model on loopback.

import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { delimiter, join } from 'node:path'
import { text } from 'node:stream/consumers'
import { startModel } from './scripted-model.js'
import { host, provided, root } from './tools.js'

const PRELOAD = process.env.WINSHELL_WINE ? [`--import=${new URL('../wine/without-junctions.js', import.meta.url)}`] : []
const DRIVER = new URL('../host/driver.js', import.meta.url).href

const COMMANDS = {
  '0.1.0': () => [process.execPath, ...PRELOAD, join(host, 'node_modules', '@deepseek-ai', 'dsh', 'lib', 'bin.js')],
  '0.2.1': () => [provided('WINSHELL_HOST_EXECUTABLE')],
}

/** The releases of dsh to run a turn on. 0.2.1 is one executable, which can't be given the preload that Wine needs. */
export const VERSIONS = process.env.WINSHELL_WINE ? ['0.1.0'] : Object.keys(COMMANDS)

/** Rows that would reach for the network, or spend a step of the script on naming the session. */
const OFFLINE = ['session-title-llm', 'tool-web', 'web-search-deepseek', 'llm-pi-ai'].map((id) => ({ id, disabled: true }))

/** A folder that lasts as long as the test. */
export function temporaryFolder(t) {
  const folder = realpathSync.native(mkdtempSync(join(tmpdir(), 'winshell-')))
  t.after(() => rmSync(folder, { recursive: true, force: true, maxRetries: 20 }))
  return folder
}

/** Runs a program as a user would, without the settings that `npm test` hands to its children. */
export async function execute([program, ...args], { env, ...options } = {}) {
  const inherited = Object.entries(process.env).filter(([name]) => !/^(npm_(?!execpath)|dsh_|deepseek_|node_test_|init_cwd$)/i.test(name))
  const child = spawn(program, args, { ...options, env: { ...Object.fromEntries(inherited), ...env }, stdio: ['ignore', 'pipe', 'pipe'] })
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')])
  return { code, stdout, stderr, output: stdout + stderr }
}

/** The result of a program that must have succeeded. */
export function succeeded(result) {
  assert.equal(result.code, 0, result.output)
  return result
}

/**
 * A dsh that has never been run.
 *
 * - `version`: one of `VERSIONS`
 * - `profile`: `headless`, or `web`
 * - `pnpm`: the folder of the pnpm to use, if not the one on PATH
 * - `env`: more variables
 */
export function createDsh(t, { version = '0.1.0', profile: profileName = 'headless', pnpm, env: more } = {}) {
  const folder = temporaryFolder(t)
  const workspace = join(folder, 'workspace')
  const profile = join(folder, 'home', 'profiles', profileName)
  mkdirSync(workspace)
  const env = {
    DSH_HOME: join(folder, 'home'),
    DSH_AGENTS_HOME: join(folder, 'agents'),
    DSH_TELEMETRY_DISABLED: '1',
    PATH: [pnpm, process.env.PATH, version === '0.2.1' && process.env.WINSHELL_BUBBLEWRAP].filter(Boolean).join(delimiter),
    ...more,
  }
  const run = (args, extra) => execute([...COMMANDS[version](), ...args], { cwd: workspace, env: { ...env, ...extra } })

  return {
    workspace,
    /** What is `~/.dsh` for a user. */
    home: env.DSH_HOME,
    profile,
    /** `dsh` with these arguments, and perhaps more variables. */
    run,
    /** The installed package. */
    installed: join(profile, 'node_modules', 'dsh-winshell'),

    /** `pnpm pack` in a checkout. Resolves to the tarball, as a path from the workspace. */
    async pack(checkout = root) {
      const windows = process.platform === 'win32'
      const argv = ['pnpm', 'pack', '--pack-destination', windows ? `"${workspace}"` : workspace]
      succeeded(await execute(windows ? [argv.join(' ')] : argv, { cwd: checkout, env, shell: windows }))
      return `./${readdirSync(workspace).find((file) => file.endsWith('.tgz'))}`
    },

    /** `dsh plugin add`, with a store of its own so that no earlier install can help it. */
    add: (...args) =>
      run(['plugin', '--profile', profileName, 'add', ...args, `--store-dir=${join(folder, 'store')}`, `--config.cache-dir=${join(folder, 'cache')}`]),

    dumpConfig: () => run(['--profile', profileName, '--dump-config']),

    /** Sets the plugin's config as a user does, in the profile's patch. JSON is YAML too. */
    configure: (config) => writeFileSync(join(profile, 'cordis.patch.yml'), JSON.stringify([{ id: 'winshell', config }])),

    /**
     * One turn, in which the model follows a script. That is a list of `[name, arguments]` calls, or
     * of functions from the results so far to such a call. Or it is an async function of `call`:
     *
     * - `await call(name, arguments)` gives the text that the model was sent
     * - `await call.subagent(script)` has a subagent follow another script, and gives that script's value
     * - `call.seen` is what the latest request held
     *
     * `answer` is what the user says to approval requests, or a function of each; `preset` is the
     * web profile's; `patch` is more rows for the config.
     *
     * Resolves to dsh's result, the reasons of what the user was `asked`, and what the last request held:
     * the names of the `tools`, their `definitions`, the `system` prompt, the `results` of the calls,
     * and the `notices` that came as the user's messages. What the script throws is thrown.
     */
    async turn(script, { mode = 'workspace-write', answer, preset, patch = [] } = {}) {
      const model = await startModel(script, { answer })
      const web = profileName === 'web' && { prompt: model.prompt, preset }
      const driver = { id: 'test-driver', name: DRIVER, config: { web, approvalUrl: answer && `${model.url}/approval` } }
      const rows = join(folder, 'turn.yml')
      writeFileSync(rows, JSON.stringify([...OFFLINE, ...patch, ...(web || answer ? [{ insert: [driver] }] : [])]))
      const args = ['--profile', profileName, '--patch', rows, ...(web ? ['--no-open', '--port', '0'] : [model.prompt])]
      let ending
      const result = await run(args, { DEEPSEEK_BASE_URL: model.url, DEEPSEEK_API_KEY: 'scripted', DSH_PERMISSION_MODE: mode }).finally(
        async () => (ending = await model.close()),
      )
      if (ending.error) throw ending.error
      assert.ok(result.code !== 0 || 'value' in ending, `dsh ended before the script did: ${result.output}`)
      return { ...result, ...model.seen, asked: model.asked }
    },
  }
}

/** As `createDsh`, with the packed plugin installed. */
export async function installedDsh(t, options) {
  const dsh = createDsh(t, options)
  succeeded(await dsh.add(process.env.WINSHELL_TARBALL ?? (await dsh.pack())))
  return dsh
}
