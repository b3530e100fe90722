// Hooks into dsh's own shell tools: the right text, or else a hint on a garbled result.

import { ignore } from './processes.js'

/**
 * @param {any} ctx
 * @param {any} plugin
 * @param {string[]} watchedTools
 */
export function addHints(ctx, plugin, watchedTools) {
  /** @type {(exec: any, result: any, next: () => Promise<any>) => Promise<unknown>} */
  const listener = async (exec, result, next) => {
    const decision = await next()
    if (!watchedTools.includes(exec.name) || decision.kind !== 'accept' || 'value' in decision) return decision
    const [first, ...rest] = decision.content ?? result.content
    const text = first?.type === 'text' && plugin.hinted(exec.agent?.id, exec.name, first.text, result.isError)
    return text ? { ...decision, content: [{ ...first, text }, ...rest] } : decision
  }
  ctx.on('tools/post-execute', listener)
}

/**
 * dsh still confines, spawns and stops its commands. We ask for their raw pipes, and collect those.
 * @param {any} ctx
 * @param {any} plugin
 * @param {(message?: string) => void} warn
 */
export function fixShellOutput(ctx, plugin, warn) {
  const giveUp = () => warn(plugin.giveUpBuiltinShell())
  ctx.inject(['subprocess'], (/** @type {any} */ scope) => {
    const service = scope.subprocess
    const own = Object.getOwnPropertyDescriptor(service, 'spawn')
    const spawn = own?.value ?? Object.getPrototypeOf(service)?.spawn
    let active = true
    /** @type {(this: unknown, spec: any) => unknown} */
    const value = function (spec) {
      // Only the shell tools set DSH_SHELL; grep and others parse what they collect.
      if (!active || !spec.env?.DSH_SHELL || typeof spec.stdio?.stdout === 'string') return spawn.call(this, spec)
      const collectors = plugin.collectors(spec.env.DSH_SESSION_ID, spec.stdio)
      const child = spawn.call(this, collectors ? { ...spec, stdio: { ...spec.stdio, stdout: 'pipe', stderr: 'pipe' } } : spec)
      if (collectors && (child.stdout || !child.collected?.stdout)) return collecting(child, collectors)
      giveUp()
      return child
    }
    if (typeof spawn !== 'function' || !Reflect.defineProperty(service, 'spawn', { value, configurable: true, writable: true })) return giveUp()
    scope.effect(() => () => {
      active = false
      // A later plugin's wrapper stays, and ours inside it now passes everything through.
      if (Object.getOwnPropertyDescriptor(service, 'spawn')?.value !== value) return
      if (own) Object.defineProperty(service, 'spawn', own)
      else delete service.spawn
    })
  })
}

/**
 * The handle that dsh would have given, had it collected the streams itself.
 * @param {any} child
 * @param {any[]} collectors for stdout and stderr
 */
function collecting(child, collectors) {
  const streams = [child.stdout, child.stderr]
  streams.forEach((stream, at) => stream?.on('data', (/** @type {Buffer} */ chunk) => collectors[at].push(chunk)).on('error', ignore))
  const done = child.done.finally(() => {
    // A daemon may still hold the pipes.
    for (const stream of streams) stream?.destroy()
    return Promise.all(collectors.map((collector) => collector.end()))
  })
  /** @type {any} */
  const ours = { stdout: undefined, stderr: undefined, done, collected: { stdout: collectors[0], stderr: collectors[1] } }
  return new Proxy(ours, { get: (_, key) => (Object.hasOwn(ours, key) ? ours[key] : (child[key]?.bind?.(child) ?? child[key])) })
}
