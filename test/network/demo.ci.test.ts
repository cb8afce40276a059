import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { afterEach, beforeEach, expect, test } from '@jest/globals'
import { psephosJson, root, Running, temporaryFolder } from '../cluster/index.js'

let cwd, running
beforeEach(() => (cwd = temporaryFolder()))
afterEach(async () => {
  await running.stop()
  rmSync(cwd, { recursive: true })
})

const start = () => (running = new Running([], { script: join(root, 'scripts/start.js'), cwd }))
const settings = (number, ...args) => psephosJson(['settings', ...args, '--dir', `.psephos/member-${number}`], { cwd })

test("a demo that is cut short blocks no one, and a later start leaves the user's settings and coins alone", async () => {
  await start().printed(/3\. Three more members block Carol/)
  await running.stop('SIGINT')
  expect(await settings(2, 'show', 'token-rules')).toEqual({ blocked: [] })

  const own = { blocked: ['carol@member-3'] }
  for (const number of [1, 2, 6]) await settings(number, 'set', 'token-rules', JSON.stringify(own))
  await start().printed(/as you left it.*Explore it at/s)
  for (const number of [1, 2, 6]) expect(await settings(number, 'show', 'token-rules')).toEqual(own)
  expect(await psephosJson(['query', 'token.balance', '{"account":"alice@member-1"}'], { cwd })).toMatch(/^(90|85)$/)
  expect(running.stderr).toBe('')
}, 120_000)
