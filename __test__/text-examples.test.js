import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { test } from 'node:test'
import { decode, repair } from '../index.js'

const read = (path) => readFileSync(new URL(path, import.meta.url), 'utf8')

// Invented inputs, model-labelled. The fit of the prices weighs them too, so that it keeps them right.
test('every example gives its text', () => {
  const examples = read('fixtures/text-examples.jsonl').trim().split('\n').map(JSON.parse)
  const answer = ({ hex, text, codePages }) =>
    (hex ? decode(Buffer.from(hex, 'hex'), { codePages }) : repair(text, { codePages })).text
  const wrong = examples.map((each) => ({ ...each, answer: answer(each) })).filter((each) => each.answer !== each.expected)
  assert.deepEqual(wrong, [])
})

test('each call in the docs gives the result in the comment below it', () => {
  const docs = ['../docs/text.md', '../docs/tools.md', '../README.md', '../README.zh.md'].map(read).join('\n')
  const examples = [...docs.matchAll(/^((?:decode|repair)\(.*\)(?:\.\w+)?)\s+\/\/ ([{'].*|true|false)$/gm)]
  assert.ok(examples.length >= 4)
  const evaluate = (code) =>
    // oxlint-disable-next-line no-new-func -- the examples are our own
    new Function('decode', 'repair', `return ${code}`)(
      (bytes, options) => decode(bytes, { codePages: null, ...options }),
      (text, options) => repair(text, { codePages: null, ...options }),
    )
  for (const [, call, result] of examples) assert.deepEqual(evaluate(call), evaluate(result), call)
})

test("each row of the repair tool's table gives its fields", () => {
  const rows = [...read('../docs/tools.md').matchAll(/^\| [\w ]+: `(.+?)` \| (true|false) \| (true|false) \| (?:`(.+?)`|The input)/gm)]
  assert.ok(rows.length >= 3)
  for (const [, input, ...expected] of rows) {
    const { ok, changed, text } = repair(input, { codePages: null })
    assert.deepEqual([String(ok), String(changed), changed ? text : undefined], expected, input)
  }
})
