// Runs a call's processes through dsh's subprocess service, which scrubs their environment and kills their trees.

/** A broken pipe only ends its stream; left unhandled, it would end dsh. */
export const ignore = () => {}

/** @type {(ctx: any, exec: any) => Record<string, (request: any, enclosure: any) => unknown>} */
export function processServices(ctx, exec) {
  const children = new Map()
  const stopped = new Set()
  return {
    async run({ id, spec, stdin, graceMs }, pipes) {
      const env = { ...Object.fromEntries(spec.env), ...ctx.get('shellEnv')?.collect(exec) }
      const child = ctx.get('subprocess')?.spawn({ ...spec, env, stdio: { stdin, stdout: 'pipe', stderr: 'pipe' }, graceMs })
      if (!child) return undefined
      children.set(id, child)
      let running = true
      const streams = [child.stdout, child.stderr].filter(Boolean)
      for (const stream of [child.stdin, ...streams]) stream?.on('error', ignore)
      for (const stream of streams) {
        stream.on('data', (/** @type {Buffer} */ chunk) => {
          if (pipes.push(stream === child.stderr, chunk) || !running) return
          stream.pause()
          pipes.room().then(() => stream.resume())
        })
      }
      try {
        const exit = await child.done
        running = false
        // dsh has stopped waiting for open pipes, but a paused one may still hold the last output.
        if (streams.some((stream) => stream.resume().readable)) await new Promise((resolve) => setTimeout(() => setImmediate(resolve), 50))
        if (stopped.has(id)) await child.waitForExit(AbortSignal.timeout(2 * graceMs))
        return exit
      } finally {
        for (const stream of [child.stdin, ...streams]) stream?.destroy()
      }
    },
    write: ({ id, close }, bytes) =>
      new Promise((resolve, reject) => children.get(id).stdin[close ? 'end' : 'write'](bytes, (/** @type {unknown} */ error) => (error ? reject(error) : resolve(true)))),
    stop: ({ id }) => stopped.add(id) && children.get(id)?.terminate(),
  }
}
