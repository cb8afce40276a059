import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { describe, expect, test } from '@jest/globals'
import { MANUALS, unpack } from '../fixtures/releases.js'
import { root } from '../packaging/project.js'
import { readSamples, runSamples } from './samples.js'

/** The only edits that a released program may need. Each follows the entry of CHANGELOG.md that it quotes. */
const UPGRADE_STEPS = [
  {
    manual: 'docs-0.1.0.tar.gz',
    entry: 'Enrolment needs the consent of the key',
    from: /\$\(psephos key new (\w+)\.key\)/g,
    to: '$(psephos key new $1.key >/dev/null && psephos key request $1.key $1@member-1)',
  },
  {
    manual: 'docs-0.1.0.tar.gz',
    entry: 'Removing one of six members no longer lowers f',
    from: /(member remove member-6)( --as officer-1 \|\| true\n```\n\n```text output\n.*), and one node down would halt the network/g,
    to: '$1 --faults 0$2',
  },
]

const read = (...path: string[]) => readFileSync(join(...path), 'utf8')

function todaysSamples(page: string) {
  const folder = [root, join(root, 'docs')].find((folder) => existsSync(join(folder, page)))
  return folder && readSamples(read(folder, page))
}

test.each(UPGRADE_STEPS)('the changelog says: $entry', ({ entry }) => {
  expect(read(root, 'CHANGELOG.md')).toContain(entry)
})

describe.each(MANUALS)('a program that follows %s still works', (manual) => {
  const steps = UPGRADE_STEPS.filter((step) => step.manual === manual)
  const dir = unpack(manual)
  const pages = readdirSync(dir).map((page) => {
    const upgraded = steps.reduce((text, { from, to }) => text.replace(from, to), read(dir, page))
    return { page, samples: readSamples(upgraded) }
  })
  rmSync(dir, { recursive: true })

  test('the stored copy has its samples', () => {
    expect(pages.flatMap(({ samples }) => samples).length).toBeGreaterThan(40)
  })

  // docs.ci.test.ts runs a page whose samples are still the same.
  for (const { page, samples } of pages) {
    if (!isDeepStrictEqual(todaysSamples(page), samples)) test(page, () => runSamples(samples))
  }
})
