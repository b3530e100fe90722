// The stand-in's Mac and Linux devices: bash under a multiplexer, with or without PowerShell.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { runCli, startCli } from '../stand-in/client.js'
import { createStandIn, devices, until } from '../support/stand-in.js'

const OPEN = ['term', '--device-id', devices.desktop.id, '--new-session', '--shell']
const DETACH = `require('child_process').spawn('sleep', ['600'], { detached: true, stdio: 'ignore' }).unref()`

test('a Linux device runs bash whatever is asked for, and what leaves its terminal lives on', async (t) => {
  const standIn = await createStandIn({ dialect: 'A', device: { platform: 'Linux' } })
  t.after(standIn.dispose)
  const cli = startCli(standIn, [...OPEN, 'powershell'])
  cli.type(`node -e "${DETACH}"; tail -f /dev/null & echo "found:$(command -v pwsh powershell):$LOCALAPPDATA."\r`)
  await cli.shows(/^found::\.$/)
  await standIn.cut({ kill: true })
  await until(async () => String((await standIn.processes()).map(({ name }) => name)) === 'sleep')
})

test('a Mac refuses the shells of Windows, and may have pwsh', async (t) => {
  const standIn = await createStandIn({ dialect: 'A', device: { platform: 'macOS', pwsh: true } })
  t.after(standIn.dispose)
  assert.match((await runCli(standIn, [...OPEN, 'powershell'])).stderr, /terminal_bridge_unavailable/)
  const cli = startCli(standIn, [...OPEN, 'zsh'])
  cli.type(`pwsh -NoProfile -Command '"CIM:" + [bool](Get-Command Invoke-CimMethod -ErrorAction Ignore)'\r`)
  await cli.shows(/^CIM:False$/)
})
