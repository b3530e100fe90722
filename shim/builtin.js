// Hooks into dsh's own shell tools: the right text, or else a hint on a garbled result.

import { decorate } from './decorate.js'
import { ignore } from './processes.js'

/** @type {(ctx: import('./decorate.js').Context, plugin: any, watchedTools: string[]) => void} */
export function addHints(ctx, plugin, watchedTools) {
  ctx.on('tools/post-execute', async (exec, result, next) => {
    const decision = await next()
    if (!watchedTools.includes(exec.name) || decision.kind !== 'accept' || 'value' in decision) return decision
    const [first, ...rest] = decision.content ?? result.content
    const text = first?.type === 'text' && plugin.hinted({ agent: exec.agent?.id, tool: exec.name, text: first.text, isError: result.isError, mode: result.value?.sandbox?.mode })
    return text ? { ...decision, content: [{ ...first, text }, ...rest] } : decision
  })
}

/**
 * dsh still confines, spawns and stops its commands. We ask for their raw pipes, and collect those.
 * @type {(ctx: import('./decorate.js').Context, plugin: any, warn: (message?: string) => void) => void}
 */
export function fixShellOutput(ctx, plugin, warn) {
  /** @type {(subprocess: any, spec: any) => unknown} */
  const spawn = (subprocess, spec) => {
    // Only the shell tools set DSH_SHELL; grep and others parse what they collect.
    if (!spec.env?.DSH_SHELL || typeof spec.stdio?.stdout === 'string') return subprocess.spawn(spec)
    const collectors = plugin.collectors(spec.env.DSH_SESSION_ID, spec.stdio)
    const child = subprocess.spawn(collectors ? { ...spec, stdio: { ...spec.stdio, stdout: 'pipe', stderr: 'pipe' } } : spec)
    if (collectors && child.stdout) return collecting(child, collectors)
    warn(plugin.giveUpBuiltinShell())
    return child
  }
  decorate(ctx, 'subprocess', (_, subprocess) => ({ spawn: (spec) => spawn(subprocess, spec), mendedByWinshell: ignore }))
  ctx.inject(['subprocess'], (scope) => void (scope.subprocess.mendedByWinshell || warn(plugin.giveUpBuiltinShell())))
}

/** @type {(child: any, collectors: any[]) => unknown} the handle that dsh would give, had it collected the streams itself */
function collecting(child, collectors) {
  const streams = [child.stdout, child.stderr]
  streams.forEach((stream, at) => stream.on('data', (/** @type {Buffer} */ chunk) => collectors[at].push(chunk)).on('error', ignore))
  const done = child.done.finally(() => {
    // A daemon may still hold the pipes.
    for (const stream of streams) stream.destroy()
    return Promise.all(collectors.map((collector) => collector.end()))
  })
  const ours = /** @type {any} */ ({ stdout: undefined, stderr: undefined, done, collected: { stdout: collectors[0], stderr: collectors[1] } })
  return new Proxy(ours, { get: (_, key) => (Object.hasOwn(ours, key) ? ours[key] : (child[key]?.bind?.(child) ?? child[key])) })
}
