#!/usr/bin/env node
import { native } from '../shim/native.js'

try {
  const commandLine = new (native().CommandLine)()
  // The first signal stops the work and cleans up; a second ends us at once.
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => commandLine.interrupt())
  process.exitCode = await commandLine.run(process.argv.slice(2))
} catch (error) {
  console.error(`error: ${/** @type {Error} */ (error).message}`)
  process.exitCode = 1
}
