// Measures decode() and repair() beside their peers, and draws docs/accuracy.svg.
//
//   node bench/text/run.js [accuracy] [speed]
import { writeFileSync } from 'node:fs'
import { drawChart } from './chart.js'
import { install } from './install.js'

install()
// These import what was just installed.
const { measureAccuracy, US } = await import('./accuracy.js')
const { makeCases } = await import('./cases.js')
const { measureScaling, measureSpeed } = await import('./speed.js')

function printTable(title, head, rows) {
  const lines = [head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`)
  console.log(`\n### ${title}\n\n${lines.join('\n')}`)
}

const duration = (ms) => (ms < 1 ? `${(ms * 1000).toPrecision(3)} µs` : `${ms.toFixed(ms < 100 ? 1 : 0)} ms`)
const isWanted = (part) => process.argv.length === 2 || process.argv.includes(part)
const cases = makeCases(40, 2027)

if (isWanted('accuracy')) {
  const results = measureAccuracy(cases)
  for (const [name, rows] of Object.entries(results)) {
    const cells = rows.map(({ title, count, wrong }) => [
      title,
      count,
      ...Object.values(wrong).map((it) => it.toFixed(count > 20_000 ? 3 : 2)),
    ])
    printTable(`${name}: percentage wrong`, ['Cases', 'Count', ...Object.keys(rows[0].wrong)], cells)
  }
  const shown = (verb, rows) =>
    rows.slice(0, 2).map((row) => ({ ...row, title: `${verb}: ${row.title[0].toLowerCase()}${row.title.slice(1)}` }))
  const chart = drawChart([...shown('Decoding', results.decode), ...shown('Repair', results.repair)], US)
  writeFileSync(new URL('../../docs/accuracy.svg', import.meta.url), chart)
}

if (isWanted('speed')) {
  const speeds = measureSpeed(cases).map(({ work, peer, ours, theirs }) => [
    work,
    duration(ours),
    peer,
    duration(theirs),
    `${(theirs / ours).toFixed(1)}×`,
  ])
  printTable(`Speed on Node ${process.versions.node}`, ['Work', US, 'Peer', 'Its time', 'Ratio'], speeds)
  const growth = measureScaling().map(({ work, sizes, times }) => [
    work,
    ...sizes.map((size, at) => `${size} MB: ${duration(times[at])}`),
  ])
  printTable('Growth with size', ['Work', 'Small', 'Ten times as large'], growth)
}
