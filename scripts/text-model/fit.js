// Fits crates/text/src/prices.rs. With `--show N` it only scores, and shows N errors of each kind.
import { execFileSync } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { install } from '../../bench/text/install.js'
import { languagesOf, sourceFiles, translations } from './sources.js'

install()
// This imports what was just installed.
const { caseRows, testedRows } = await import('./cases.js')

const files = ['hanlp', 'vnpy', 'weblate', 'sphinx', 'wagtail', 'mimesis', 'django', 'networkx', 'sympy', 'textual'].flatMap(sourceFiles)
// Weblate's Belarusian in Latin letters is half Cyrillic.
const languages = (/** @type {string} */ name) => languagesOf(name).filter((language) => language !== 'be_Latn')
const translated = ['weblate', 'pycountry'].flatMap((name) => languages(name).map((language) => translations(name, language)))
const rows = caseRows({ messages: (language) => translations('weblate', language), sound: [...translated, ...files.map((file) => file.split('\n').slice(0, 300))], files })

const cases = fileURLToPath(new URL('.cache/cases.tsv', import.meta.url))
writeFileSync(cases, [...testedRows(), ...rows].join('\n'))
const fit = ['--release', '--package', 'winshell-text', '--features', 'fit', '--example', 'fit']
execFileSync('cargo', ['run', ...fit, '--', cases, ...process.argv.slice(2)], { stdio: 'inherit' })
