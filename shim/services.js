// Answers one call's requests for dsh's services. They are looked up late, since rows load in any order.

import { startJob } from './jobs.js'
import { processServices } from './processes.js'

/** @type {(ctx: any, exec: any, policy?: object) => { answer: Function, original: (error: any) => unknown, close: () => void }} */
export function servicesFor(ctx, exec, policy) {
  const { agent, name: toolName, callId } = exec
  const controller = new AbortController()
  const { signal } = controller
  let pending = 0
  let failure = /** @type {any} */ (undefined)

  /** @type {Record<string, (request: any, enclosure: any) => unknown>} */
  const services = {
    ...processServices(ctx, exec),
    startJob: ({ label }, reader) => startJob(ctx.get('jobs'), exec, label, reader),
    approve(displayReason) {
      const approval = agent && ctx.get('approval')
      // Under this policy dsh answers "rejected" without asking anybody.
      if (approval?.effectivePolicy?.(agent.session) === 'never') return undefined
      return approval?.request({ agent, toolName, callId, reason: displayReason.en, displayReason, signal })
    },
    confine: ({ argv, mode }) => ctx.get('sandbox')?.confine(argv, { ...policy, mode }, signal),
    credential: async ({ name }) => (await ctx.get('credentials')?.resolve(name))?.value ?? process.env[name],
  }

  return {
    /** @type {(json: string, enclosure: unknown) => Promise<string>} */
    async answer(json, enclosure) {
      const [service, request] = JSON.parse(json)
      pending += 1
      try {
        return JSON.stringify({ value: (await services[service](request, enclosure)) ?? null })
      } catch (error) {
        failure = error
        return JSON.stringify({ error: String(failure?.message ?? failure) })
      } finally {
        pending -= 1
      }
    },
    // dsh's own error, whose code it wants back, if that is what failed the call.
    original: (error) => (error.message === failure?.message ? failure : error),
    // Withdraws a question that a cancelled call left open.
    close: () => pending > 0 && controller.abort(),
  }
}
