// A host whose plugin is pointed at a stand-in of its own.

import { startHost } from './host.js'
import { installHelper } from './remote.js'
import { createStandIn } from './stand-in.js'

/** Takes `startHost`'s options, and the stand-in's settings as `standIn`. Both end with the test `t`. */
export async function startRemoteHost(t, { standIn: settings, config, ...options } = {}) {
  const standIn = await createStandIn(settings)
  installHelper(standIn)
  const host = await startHost({ config: { cliPath: standIn.cliPath, ...config }, ...options })
  t.after(() => host.close().finally(standIn.dispose))
  const uuyc = (action, args, callOptions) => host.call('uuyc_terminal', { action, target: standIn.device.name, ...args }, callOptions)
  return { host, standIn, uuyc }
}
