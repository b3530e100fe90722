// The device alone can know that a request which comes again has been served.
import { test } from 'node:test'
import { assertRan, COUNT_RUN, remoteFor } from './support/remote.js'
import { until } from './support/stand-in.js'

test('a command runs once, though the link drops before any answer to it is seen', async (t) => {
  const remote = await remoteFor(t)
  assertRan(await remote.exec('1'), '1\n')
  await remote.standIn.set({ link: { outputBytesPerSecond: 1 } })
  const running = remote.exec(`${COUNT_RUN}; 'ran'`)
  await remote.appears('runs')
  await until(() => remote.read('runs'))
  await remote.standIn.cut({ kill: true })
  await remote.standIn.set({ link: { outputBytesPerSecond: null } })
  assertRan(await running, 'ran\n')
  assertRan(await remote.exec('Get-Content runs'), 'x\n')
})
