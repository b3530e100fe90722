// Registers a tool with dsh's registry. What the tool is and does comes from the addon.

import { native } from './native.js'
import { servicesFor } from './services.js'

/** @type {(ctx: any, plugin: any, tool: Record<string, any>, warn: (message: string) => void) => void} */
export function registerTool(ctx, plugin, { name, description, parameters, schema, whenTaken }, warn) {
  const addon = native()
  /** @type {Record<string, (args: unknown, second: any) => unknown>} */
  const { render, ...members } = {
    execute: (args, exec) => execute(ctx, plugin, name, args, exec),
    render: (_args, value) => [{ type: 'text', text: join(addon.render(name, value), value) }],
    isConcurrencySafe: (args) => addon.isConcurrencySafe(name, args),
    presentCall: (args) => addon.presentCall(name, args),
    presentResult: (_args, { content, isError }) => addon.presentResult(name, content[0]?.text ?? '', Boolean(isError)),
  }
  try {
    ctx.tools.register({ name, description, parameters, output: { schema, render }, ...members })
  } catch (error) {
    if (!String(error).includes('already registered')) throw error
    warn(whenTaken)
  }
}

/** @type {(ctx: any, plugin: any, name: string, args: unknown, exec: any) => Promise<unknown>} */
export async function execute(ctx, plugin, name, args, exec) {
  const { agent, signal } = exec
  const policy = ctx.get('sandboxPolicy')?.resolve({ session: agent?.session })
  // Later hosts let an agent change its directory; earlier ones keep it in the policy or the header.
  const current = agent && (await ctx.get('workingDirectory')?.ensure(agent, signal))
  const directory = current ?? policy?.workspaceRoot ?? agent?.session?.header?.cwd ?? process.cwd()

  const call = plugin.newCall()
  const cancel = () => call.cancel()
  const services = servicesFor(ctx, exec, policy)
  signal?.addEventListener('abort', cancel)
  if (signal?.aborted) cancel()
  try {
    return await plugin.execute(name, args, { agent: agent?.id, directory, policy }, call, services.answer)
  } catch (error) {
    throw services.original(error)
  } finally {
    signal?.removeEventListener('abort', cancel)
    services.close()
  }
}

/** @type {(blocks: ({ line: string } | { field: string })[], value: Record<string, string>) => string} each block starts a line */
function join(blocks, value) {
  const parts = blocks.map((block) => ('line' in block ? block.line : value[block.field])).filter(Boolean)
  return parts.reduce((text, part, at) => (at === 0 || parts[at - 1].endsWith('\n') ? text + part : `${text}\n${part}`), '')
}
