import { existsSync, readdirSync, readFileSync } from 'node:fs'
import path from 'node:path'
import { describe, expect, test } from '@jest/globals'
import { Lexer, walkTokens } from 'marked'
import { root } from '../packaging/project.js'
import { readSamples, runSamples } from './samples.js'

const pages = [
  ...readdirSync(root),
  ...readdirSync(`${root}examples`).map((name) => `examples/${name}/README.md`),
  ...readdirSync(`${root}docs`, { recursive: true }).map((file) => `docs/${file}`),
].filter((file) => file.endsWith('.md') && existsSync(root + file))

/** As GitHub names them. */
function anchorsOf(file) {
  const headings = Lexer.lex(readFileSync(file, 'utf8')).filter(({ type }) => type === 'heading')
  return headings.map(({ text }) =>
    text
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  )
}

function leadsSomewhere(page, href) {
  const [target, anchor] = href.split('#')
  const file = target ? path.join(root, page, '..', target) : root + page
  return existsSync(file) && (!anchor || anchorsOf(file).includes(anchor))
}

describe.each(pages)('%s', (page) => {
  const markdown = readFileSync(root + page, 'utf8')

  test('links only to files and headings that exist', () => {
    const targets = []
    walkTokens(Lexer.lex(markdown), ({ type, href }) => {
      if ((type === 'link' || type === 'image') && !/^\w+:/.test(href)) targets.push(href)
    })
    expect(targets.filter((href) => !leadsSomewhere(page, href))).toEqual([])
  })

  // The tutorial installs packages and opens a browser, so it has a test of its own.
  if (page !== 'docs/tutorial.md' && /^\s*```(ts|typescript|\w+ \w)/m.test(markdown)) {
    test('has samples that work', () => runSamples(readSamples(markdown)))
  }
})

describe('a page fails', () => {
  const fence = (info, text) => `\`\`\`${info}\n${text}\n\`\`\`\n`

  test.each([
    ['with an unmarked sample', fence('ts', 'let a'), 'needs a mark'],
    ['with a failing command', fence('sh run', 'false\ntrue'), 'exited with 1'],
    ['with other output', fence('sh run', 'echo a 1 b') + fence('text output', 'a … b\nc'), 'expected the line\nc'],
    ['with a type error', fence('ts run', 'export const a: string = 1'), 'TS2322'],
  ])('%s', (_, markdown, message) => expect((async () => runSamples(readSamples(markdown)))()).rejects.toThrow(message))
})
