// Draws the accuracy figures as bars. The colours read on a light page and on a dark one.
const [WIDTH, LABELS, BARS, ROW] = [720, 140, 510, 18]
const [INK, OURS, THEIRS] = ['#768390', '#2f81f7', '#8b949e']

/** `groups` are rows of measureAccuracy, with the titles to show. */
export function drawChart(groups, us) {
  const parts = []
  const text = (x, y, content, more = '') => parts.push(`<text x="${x}" y="${y}"${more}>${content}</text>`)
  text(0, 16, 'Cases whose text is not exactly right (shorter is better)', ' font-size="15" font-weight="600"')
  let y = 24
  for (const { title, wrong } of groups) {
    text(0, (y += 22), title, ' font-weight="600"')
    for (const [name, percent] of Object.entries(wrong).toSorted((a, b) => a[1] - b[1])) {
      const length = Math.max(1.5, (percent / 100) * BARS)
      const style = name === us ? ` fill="${OURS}" font-weight="600"` : ''
      text(LABELS - 8, (y += ROW), name, ` text-anchor="end"${style}`)
      parts.push(
        `<rect x="${LABELS}" y="${y - 11}" width="${length.toFixed(1)}" height="13" fill="${name === us ? OURS : THEIRS}"/>`,
      )
      text((LABELS + length + 6).toFixed(1), y, `${percent.toFixed(percent < 10 ? 2 : 1)}%`, style)
    }
    y += 4
  }
  const frame = `viewBox="0 0 ${WIDTH} ${y + 6}" width="${WIDTH}" font-family="system-ui, sans-serif" font-size="13" fill="${INK}"`
  return `<svg xmlns="http://www.w3.org/2000/svg" role="img" ${frame}>\n<title>Error rates of ${us} and its peers</title>\n${parts.join('\n')}\n</svg>\n`
}
