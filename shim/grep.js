// Has the addon answer when dsh's grep spawns ripgrep.

import { native } from './native.js'

/** @type {(plugin: any, subprocess: any, spec: any, workspace: string, proof: Promise<any>) => unknown} */
export function spawnGrep(plugin, subprocess, spec, workspace, proof) {
  const [call, collected] = [plugin.newCall(), {}]
  const cancel = () => call.cancel()
  const run = async () => {
    const command = { argv: spec.argv, cwd: spec.cwd, maxBytes: spec.stdio.stdout.maxBytes }
    const output = (await proof).FsError && (await native().grep(plugin, workspace, command, call))
    const child = output ? { collected: { stdout: reader(output.stdout, output.isCut), stderr: reader(output.stderr, false) } } : subprocess.spawn(spec)
    Object.assign(collected, child.collected)
    return child.done ?? { exitCode: output.exitCode, signal: null }
  }
  spec.signal?.addEventListener('abort', cancel)
  return { collected, done: run().finally(() => spec.signal?.removeEventListener('abort', cancel)) }
}

/** @type {(text: string, lossy: boolean) => object} */
const reader = (text, lossy) => ({ readFrom: () => ({ text, lossy }) })
