// A stand-in uuyc-cli with devices of its own. ../stand-in/README.md describes its settings.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { setTimeout as sleep } from 'node:timers/promises'

export const links = {
  quick: { roundTripMs: 10, openMs: 50, framesPerSecond: 50, inputBytesPerSecond: 64_000 },
  reference: { roundTripMs: 300, openMs: 4000, framesPerSecond: 20, inputBytesPerSecond: 1700, columns: 120, rows: 39 },
  slow: { roundTripMs: 3000, openMs: 40_000, framesPerSecond: 2, inputBytesPerSecond: 170, columns: 120, rows: 39 },
}

export const devices = {
  desktop: { id: 'aeawk3m7q2x5b4cd', name: '书房台式机', online: true, platform: 'Windows' },
  server: { id: 'aeaw9r2t6v8n1p5z', name: 'Build-Server', online: true, platform: 'Windows' },
  laptop: { id: 'aeawh4j8s3w7y2ef', name: 'Old Laptop', online: false, platform: 'Windows' },
  mac: { id: 'aeawc6u1g5l9d3ik', name: 'MacBook', online: true, platform: 'macOS' },
}

/** That many online Windows devices, named `PC-1` and so on. */
export function manyDevices(count) {
  return Array.from({ length: count }, (_, index) => ({ id: `aeaw${String(index + 1).padStart(12, '0')}`, name: `PC-${index + 1}` }))
}

/** What each dialect is known to do with no fault switched on. */
const dialects = {
  A: { link: { columns: 120, rows: 39 }, faults: { staleRows: true, bom: true } },
  B: { link: { columns: 160, rows: 52 }, faults: { staleRows: true, truncatedBursts: true } },
  M: { link: { columns: 120, rows: 39 }, faults: {} },
}

function required(variable) {
  const path = process.env[variable]
  if (!path) throw new Error(`${variable} is not set: run the tests with \`npm test\``)
  return path
}

/** On Windows that is 5.1, as on a real device. Under Wine, PowerShell 7 has taken its place. */
function devicePowerShell() {
  if (process.platform !== 'win32') return required('WINSHELL_PWSH')
  return join(required('SystemRoot'), 'System32', 'WindowsPowerShell', 'v1.0', 'powershell.exe')
}

function merge(settings, { link, faults, device, ...rest }) {
  const merged = { ...settings, ...rest }
  if (typeof link === 'string' && !links[link]) throw new Error(`no such link: ${link}`)
  return {
    ...merged,
    link: { ...settings.link, ...(typeof link === 'string' ? links[link] : link) },
    faults: { ...settings.faults, ...faults },
    devices: merged.devices.map((each, index) => ({ ...devices.desktop, ...each, ...(index === 0 && device) })),
  }
}

/** Polls until `check` gives something truthy, and returns that. */
export async function until(check, timeoutMs = 60_000) {
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await sleep(25)) {
    const value = await check()
    if (value) return value
  }
  throw new Error(`still waiting after ${timeoutMs} ms for ${check}`)
}

function startServer(cliPath) {
  // Detached, so that it survives a Ctrl-C for long enough to clean up.
  const server = spawn(cliPath, ['--stand-in-server', '--remove-folder'], {
    stdio: 'pipe',
    detached: process.platform !== 'win32',
    windowsHide: true,
  })
  const handles = [server, server.stdin, server.stdout, server.stderr]
  const answers = createInterface({ input: server.stdout })[Symbol.asyncIterator]()
  const closed = once(server, 'close')
  let complaints = ''
  let waiting = 0
  server.stderr.on('data', (text) => (complaints += text))
  server.stdin.on('error', () => {}) // `ask` reports that the server is gone.

  /** The server holds the process open only while it is awaited, so a forgotten one can't hang a test. */
  async function awaiting(promise) {
    waiting += 1
    for (const handle of handles) handle.ref()
    try {
      return await promise
    } finally {
      if (--waiting === 0) for (const handle of handles) handle.unref()
    }
  }

  return {
    async ask(control, fields = {}) {
      server.stdin.write(`${JSON.stringify({ [control]: fields })}\n`)
      const line = await awaiting(answers.next())
      if (line.done) await awaiting(closed)
      const { value, error } = line.done ? { error: `it has ended. ${complaints}` } : JSON.parse(line.value)
      if (error) throw new Error(`stand-in: ${error}`)
      return value
    },
    async stop() {
      server.stdin.end()
      await awaiting(closed)
    },
  }
}

export async function createStandIn(options = {}) {
  await import('./windows-powershell.js')
  const { dialect = 'B' } = options
  const defaults = {
    dialect,
    pwsh: devicePowerShell(),
    seed: 1,
    client: 'running',
    devices: Object.values(devices),
    link: { ...links.quick, ...dialects[dialect].link },
    faults: dialects[dialect].faults,
  }
  let settings = merge(defaults, options)

  const binary = required('WINSHELL_STAND_IN')
  const dir = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'uuyc-')))
  const cliPath = join(dir, process.platform === 'win32' ? 'uuyc-cli.exe' : 'uuyc-cli')
  const deviceDir = (id = settings.devices[0].id) => join(dir, 'devices', id)
  function save(next) {
    for (const { id } of next.devices) fs.mkdirSync(deviceDir(id), { recursive: true })
    fs.writeFileSync(join(dir, 'settings.json'), JSON.stringify(next))
  }
  fs.copyFileSync(binary, cliPath)
  save(settings)

  const { ask, stop } = startServer(cliPath)
  async function dispose() {
    await stop()
    await fs.promises.rm(dir, { recursive: true, force: true, maxRetries: 10 })
  }
  await ask('reload').catch(async (error) => {
    await dispose()
    throw error
  })

  function logged(kind) {
    const lines = fs.readFileSync(join(dir, 'log.jsonl'), 'utf8').split('\n').slice(0, -1)
    return lines.map((line) => JSON.parse(line)).filter(({ event }) => event === kind)
  }

  async function set(changes) {
    const next = merge(settings, changes)
    save(next)
    await ask('reload').catch((error) => {
      save(settings)
      throw error
    })
    settings = next
  }

  const setDevice = (id, changes) => set({ devices: settings.devices.map((each) => (each.id === id ? { ...each, ...changes } : each)) })
  const cut = ({ device, failure = 'linkLost', kill = false } = {}) => ask('cut', { device, failure, kill })

  return {
    cliPath,
    dir,
    deviceDir,
    /** Where .NET puts it on a Mac or Linux device, and LOCALAPPDATA on a Windows one. */
    localAppData(id = settings.devices[0].id) {
      const isWindows = settings.devices.find((each) => each.id === id).platform === 'Windows'
      return join(deviceDir(id), ...(isWindows ? ['AppData', "Local 张's"] : ['.local', 'share']))
    },
    dispose,
    get device() {
      return settings.devices[0]
    },

    set,
    setDevice,
    fail: (failure, { times, shell, command = 'term' } = {}) => ask('fail', { failure, times, shell, command }),
    recover: () => ask('recover'),
    cut,
    displace: ({ device } = {}) => cut({ device, failure: 'displaced' }),
    stall: ({ device, outage = false } = {}) => ask('stall', { device, outage }),
    resume: ({ device } = {}) => ask('resume', { device }),
    async goOffline({ device = settings.devices[0].id } = {}) {
      await setDevice(device, { online: false })
      await cut({ device })
    },
    goOnline: ({ device = settings.devices[0].id } = {}) => setDevice(device, { online: true }),
    restart: ({ device = settings.devices[0].id } = {}) => ask('restart', { device }),
    addSession: ({ device = settings.devices[0].id, name } = {}) => ask('addSession', { device, name }),

    calls: () => logged('call'),
    creations: () => logged('creation'),
    passwords: () => logged('password'),
    typed(session) {
      const packets = logged('typed').filter((packet) => session === undefined || packet.session === session)
      packets.sort((a, b) => a.session - b.session)
      return Buffer.from(packets.map(({ bytes }) => bytes).join(''), 'latin1').toString()
    },
    allSessions: () => ask('sessions'),
    sessions: async () => (await ask('sessions')).filter(({ alive }) => alive),
    processes: () => ask('processes'),
  }
}
