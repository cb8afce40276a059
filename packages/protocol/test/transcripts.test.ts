import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { expect, test } from '@jest/globals'
import { play } from './harness/play.js'

const folder = new URL('transcripts/', import.meta.url)

test.each(readdirSync(folder).filter((name) => name.endsWith('.txt')))('%s', (name) => {
  const file = new URL(name, folder)
  const played = play(readFileSync(file, 'utf8'))
  if (process.env.RECORD) writeFileSync(file, played)
  expect(played).toBe(readFileSync(file, 'utf8'))
})
