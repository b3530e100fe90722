// A dsh plugin that plays the user in a whole-turn test: it answers approval requests, and types a
// prompt into the web profile, which otherwise needs a browser.

export const name = 'test-driver'

export function apply(ctx, { approvalUrl, web }) {
  if (approvalUrl) {
    const ask = async ({ reason, toolName }) => (await fetch(approvalUrl, { method: 'POST', body: JSON.stringify({ reason, toolName }) })).json()
    ctx.on('approval/request', ask, { prepend: true, global: true })
  }
  if (!web) return
  const exit = ctx.get('appExit')
  const fail = (error) => {
    console.error(error)
    exit(1)
  }
  converse(ctx, web).then(() => exit(0), fail)
}

async function converse(ctx, { prompt, preset }) {
  await ctx.get('loader').await()
  const sessions = ctx.get('sessionController') ?? beforeControllers(ctx.get('apiProxy').sessions)
  const { sessionId } = await sessions.create({ cwd: process.cwd(), agentPreset: preset })
  await sessions.prompt({ sessionId, requestId: 'prompt', mode: 'queue', content: [{ type: 'text', text: prompt }] }, new AbortController().signal)
  await ctx.get('agents').get(sessionId).whenIdle()
}

/** dsh 0.1 wraps each request and each answer. */
function beforeControllers(sessions) {
  const unwrapped = (method) => async (payload) => {
    const { result } = await sessions[method]({ rpcId: method, payload })
    if (!result.ok) throw new Error(JSON.stringify(result))
    return result.value
  }
  return { create: unwrapped('create'), prompt: unwrapped('prompt') }
}
