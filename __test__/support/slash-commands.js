import { startHost } from './host.js'
import { importHost } from './tools.js'

/** As `startHost`, with a `type` that enters a slash command. */
export async function withCommands(options) {
  const host = await startHost(options)
  for (const name of ['commands', 'skill']) await host.ctx.plugin((await importHost(`@deepseek-ai/dsh-${name}`)).default, {})
  const type = async (line) => (await host.ctx.get('commands').execute(host.agent, line, [], new AbortController().signal)).result
  return Object.assign(host, { type })
}
