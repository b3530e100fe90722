export async function seconds(work) {
  const start = performance.now()
  await work()
  return (performance.now() - start) / 1000
}

/** `measure` takes the round's number, and gives a figure. */
export async function median(rounds, measure) {
  const figures = []
  for (let round = 0; round < rounds; round++) figures.push(await measure(round))
  return figures.toSorted((a, b) => a - b)[rounds >> 1]
}
