// A model on loopback whose calls come from a script, in both of the APIs that dsh has spoken.

import { once } from 'node:events'
import { createServer } from 'node:http'
import { json } from 'node:stream/consumers'

/** An agent's first prompt says which script it follows. */
const SCRIPT_MARK = /Follow script (\d+)\./

const blocksOf = ({ content }) => (typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? []))
const textOf = (message) => blocksOf(message).flatMap(({ text }) => text ?? []).join('')

const chatCompletions = {
  read: ({ tools = [], messages }) => ({
    definitions: tools.map((tool) => tool.function),
    system: messages.filter(({ role }) => role === 'system').map(textOf).join('\n'),
    results: messages.filter(({ role }) => role === 'tool').map(textOf),
  }),

  write(call) {
    const choices = call
      ? [{ delta: { tool_calls: [{ index: 0, id: call.id, type: 'function', function: { name: call.name, arguments: call.json } }] } }]
      : [{ delta: { content: 'done' } }]
    choices.push({ delta: {}, finish_reason: call ? 'tool_calls' : 'stop' })
    return [...choices.map((choice) => JSON.stringify({ choices: [{ index: 0, ...choice }] })), '[DONE]'].map((data) => `data: ${data}`)
  },
}

const messagesApi = {
  read: ({ tools = [], system, messages }) => ({
    definitions: tools,
    system: [{ content: system }, ...messages.filter(({ role }) => role === 'system')].map(textOf).join('\n'),
    results: messages.flatMap(blocksOf).filter(({ type }) => type === 'tool_result').map(textOf),
  }),

  write(call) {
    const [block, delta] = call
      ? [{ type: 'tool_use', id: call.id, name: call.name, input: {} }, { type: 'input_json_delta', partial_json: call.json }]
      : [{ type: 'text', text: '' }, { type: 'text_delta', text: 'done' }]
    return [
      { type: 'message_start', message: { usage: { input_tokens: 1, output_tokens: 1 } } },
      { type: 'content_block_start', index: 0, content_block: block },
      { type: 'content_block_delta', index: 0, delta },
      { type: 'content_block_stop', index: 0 },
      { type: 'message_delta', delta: { stop_reason: call ? 'tool_use' : 'end_turn' } },
      { type: 'message_stop' },
    ].map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}`)
  },
}

/** One agent's side of the talk. Its script starts at the agent's first request. */
class Conversation {
  /** What the agent's latest request held. */
  seen = { tools: [], definitions: [], system: '', results: [], notices: [] }
  /** Resolves once the script has ended, to its `value` or its `error`. */
  ended
  #start
  /** By the number of results so far, so that a request that dsh repeats gets the same answer. */
  #steps = []

  constructor(script, delegate) {
    let count = 0
    const call = (name, args = {}) => {
      const { reply, result } = this.#step(count++)
      reply.resolve({ name, json: JSON.stringify(args) })
      return result.promise
    }
    call.seen = this.seen
    call.subagent = (inner) => delegate(inner, call)
    const { promise, resolve } = Promise.withResolvers()
    this.#start = resolve
    this.ended = promise
      .then(() => (Array.isArray(script) ? inOrder(script, call) : script(call)))
      .then((value) => ({ value }), (error) => ({ error }))
      .finally(() => this.#step(count).reply.resolve())
  }

  #step(index) {
    return (this.#steps[index] ??= { reply: Promise.withResolvers(), result: Promise.withResolvers() })
  }

  /** Resolves to the next call, or to nothing when the script is over. */
  async answer(seen) {
    Object.assign(this.seen, seen)
    this.#start()
    seen.results.forEach((text, index) => this.#step(index).result.resolve(text))
    return this.#step(seen.results.length).reply.promise
  }
}

async function inOrder(calls, call) {
  const results = []
  for (const each of calls) results.push(await call(...(typeof each === 'function' ? await each(results) : each)))
  return results
}

/**
 * Serves a script, which headless.js describes. `answer` plays the user for ../host/driver.js.
 */
export async function startModel(script, { answer } = {}) {
  const conversations = []
  const asked = []
  let serial = 0

  function converse(script) {
    const conversation = new Conversation(script, delegate)
    return { conversation, prompt: `Follow script ${conversations.push(conversation) - 1}.` }
  }

  async function delegate(script, call) {
    const { conversation, prompt } = converse(script)
    // Before 0.2 the call can wait for its subagent. From then on it returns at once.
    const canWait = JSON.stringify(call.seen.definitions.find(({ name }) => name === 'subagent') ?? '').includes('run_in_background')
    const receipt = await call('subagent', { description: 'A scripted task', prompt, ...(canWait && { run_in_background: false }) })
    if (receipt.startsWith('Error')) throw new Error(`no subagent started: ${receipt}`)
    const { value, error } = await conversation.ended
    if (error) throw error
    return value
  }

  async function respond(url, body) {
    if (url.endsWith('/approval')) {
      asked.push(body.reason)
      return JSON.stringify(typeof answer === 'function' ? await answer(body) : answer)
    }
    const api = url.includes('/messages') ? messagesApi : chatCompletions
    const notices = body.messages.filter(({ role }) => role === 'user').map(textOf).filter(Boolean)
    const seen = api.read(body)
    const conversation = conversations[SCRIPT_MARK.exec(notices.join('\n'))[1]]
    const call = await conversation.answer({ ...seen, tools: seen.definitions.map(({ name }) => name), notices })
    return api.write(call && { ...call, id: `call-${++serial}` }).map((event) => `${event}\n\n`).join('')
  }

  const { conversation, prompt } = converse(script)
  const server = createServer(async (request, response) => {
    const text = await respond(request.url, await json(request))
    response.writeHead(200, { 'content-type': 'text/event-stream', connection: 'close' }).end(text)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return {
    url: `http://127.0.0.1:${server.address().port}/v1`,
    prompt,
    asked,
    seen: conversation.seen,
    /** Stops serving. Resolves to the script's `value` or `error`, or to neither if dsh ended first. */
    close() {
      server.close().closeAllConnections()
      return Promise.race([conversation.ended, {}])
    },
  }
}
