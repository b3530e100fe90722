// The plugin's exports for dsh, and the library functions.

import { addHints, fixShellOutput } from './shim/builtin.js'
import { fixFileTools } from './shim/files.js'
import { native } from './shim/native.js'
import { registerTool } from './shim/tools.js'

export const name = 'winshell'
export const inject = ['tools']

/** @type {import('./index.js').Config} */
export const Config = {
  '~standard': {
    version: 1,
    vendor: 'dsh-winshell',
    validate(config) {
      const issues = loaded()?.configIssues(config) ?? []
      return issues.length > 0 ? { issues } : { value: config ?? {} }
    },
  },
}

/** @type {typeof import('./index.js').apply} */
export function apply(ctx, config) {
  // dsh shows its log only where an exporter is mounted, and the user must see these.
  const warn = (/** @type {string | undefined} */ message) => message && console.warn(`dsh-winshell: ${message}`)
  const addon = loaded(warn)
  if (!addon) return

  const plugin = new addon.Plugin(config)
  const { tools, prompt, watchedTools, fixBuiltinShell, fixBuiltinFiles } = plugin.manifest()
  ctx.effect(() => () => plugin.unload())
  ctx.on('agent/disposed', (/** @type {any} */ { agent }) => void plugin.forgetAgent(String(agent.id)))
  for (const tool of tools) registerTool(ctx, plugin, tool, warn)
  ctx.inject(['systemPrompt'], (/** @type {any} */ scope) => {
    scope.systemPrompt.section({ name: 'tool:winshell', order: 150, text: prompt })
  })
  addHints(ctx, plugin, watchedTools)
  if (fixBuiltinShell) fixShellOutput(ctx, plugin, warn)
  if (fixBuiltinFiles) fixFileTools(ctx, plugin, warn)
}

/** @type {typeof import('./index.js').decode} */
export const decode = (bytes, options) => native().decode(bytes, options)

/** @type {typeof import('./index.js').repair} */
export function repair(text, options) {
  const [repaired, fields] = native().repair(text, options)
  const result = JSON.parse(fields)
  result.text = repaired ?? text
  return result
}

/**
 * The addon, if it loads. Throwing would stop dsh from booting.
 * @param {(message: string) => void} [warn]
 */
function loaded(warn) {
  try {
    return native()
  } catch (error) {
    warn?.(`its tools are off. ${/** @type {Error} */ (error).message}`)
    return undefined
  }
}
