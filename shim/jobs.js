// Registers a job with dsh. Up to 0.1.5, dsh asks a job for its new text; later, the job appends it.

/** @type {(jobs: any, exec: any, label: string, reader: any) => string | undefined} gives the job's id */
export function startJob(jobs, { agent, callId, rootCallId }, label, reader) {
  const job = { kind: 'winshell', label }
  const cancel = (/** @type {unknown} */ reason) => reader.cancel(String(reason))
  if (!jobs?.readAt) return jobs?.start({ ...job, owner: agent, run: () => ({ cancel, done: reader.settled(), readOutput: () => reader.read() }) })

  let update = /** @type {any} */ ({})
  const follow = async (/** @type {any} */ handle) => {
    while (!update.outcome) {
      update = await reader.nextUpdate()
      for (const { text, ...options } of update.pieces) handle.append(text, options)
      if (update.progress) handle.updateProgress(update.progress)
    }
    return update.outcome
  }
  // Only a source that dsh polls can name a spill file.
  const output = [0, 1].map((at) => ({ read: () => ({ text: '', nextOffset: 0, lossy: false, spillPath: update.spillPaths?.[at] ?? undefined }) }))
  return jobs.start({ ...job, owner: agent?.id, toolCall: { callId, rootCallId }, output, run: (/** @type {any} */ handle) => ({ cancel, done: follow(handle) }) })
}
