// The plugin's exports for dsh, and the library functions.

import { addHints, fixShellOutput } from './shim/builtin.js'
import { configSchema } from './shim/config.js'
import { fixFileTools } from './shim/files.js'
import { loaded, native } from './shim/native.js'
import { execute, registerTool } from './shim/tools.js'

export const name = 'winshell'
export const inject = ['tools']
export const Config = configSchema()

/** @type {typeof import('./index.js').apply} */
export function apply(ctx, config) {
  const warnings = /** @type {string[]} */ ([])
  // dsh shows its log only where an exporter is mounted, and the user must see these.
  const warn = (/** @type {string | undefined} */ message) => message && warnings.push(message) && console.warn(`dsh-winshell: ${message}`)
  const addon = loaded(warn)
  if (!addon) return

  const plugin = new addon.Plugin(config)
  const { tools, prompt, skill, command, services, watchedTools, fixBuiltinShell, fixBuiltinFiles } = plugin.manifest()
  ctx.effect(() => () => plugin.unload())
  ctx.on('agent/disposed', (/** @type {any} */ { agent }) => void plugin.forgetAgent(String(agent.id)))
  ctx.on('tools/pre-execute', async (/** @type {any} */ exec, /** @type {() => unknown} */ next) => {
    await plugin.savedOutputReady(exec.arguments)
    return next()
  })
  for (const tool of tools) registerTool(ctx, plugin, tool, warn)
  addHints(ctx, plugin, watchedTools)
  if (fixBuiltinShell) fixShellOutput(ctx, plugin, warn)
  if (fixBuiltinFiles) fixFileTools(ctx, plugin, warn)

  /** @type {(service: string, use: (service: any) => unknown) => void} */
  const once = (service, use) => ctx.inject([service], (/** @type {any} */ scope) => void use(scope[service]))
  // Right after dsh's own section on jobs, whose order is 106 where it cannot be asked for.
  once('systemPrompt', (it) => it.section({ name: 'tool:winshell', order: (it.getSectionOrder?.('TOOL_JOBS') ?? 106) + 1, text: prompt }))
  once('skills', (skills) => skills.register(skill))
  const handler = (/** @type {any} */ { rawInput, agent, signal }) =>
    execute(ctx, plugin, command.name, { rawInput, warnings, services: services.filter((/** @type {string} */ it) => ctx.get(it)) }, { agent, signal })
  once('commands', (commands) => commands.register({ ...command, handler }))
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
