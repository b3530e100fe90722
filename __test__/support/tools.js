// The tools that `npm test` and `npm run test:windows` set up, and name in the environment.

import { join } from 'node:path'
import { fileURLToPath, pathToFileURL } from 'node:url'

/** The value of a variable that the test runner sets. */
export function provided(variable) {
  const value = process.env[variable]
  if (!value) throw new Error(`${variable} is not set: run the tests through \`npm test -- <file>\``)
  return value
}

/** The checkout. */
export const root = fileURLToPath(new URL('../..', import.meta.url))
/** PowerShell 7. Its folder is on PATH too. */
export const pwsh = provided('WINSHELL_PWSH')
/** The folder in which the pinned dsh is installed. */
export const host = provided('WINSHELL_HOST')

/** Imports a package of the pinned dsh by its full name, such as `@deepseek-ai/dsh-tools`. */
export const { default: importHost } = await import(pathToFileURL(join(host, 'import.js')))
