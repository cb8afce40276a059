import { readFileSync } from 'node:fs'
import { beforeAll, expect, test } from '@jest/globals'
import { excerptOf, readSamples } from '../docs/samples.js'
import { needs } from '../jest/needs.js'
import { packedProject } from './packed.js'
import { root } from './project.js'
import { SLOW_MS } from './token-app.js'

const guide = readFileSync(`${root}docs/other-languages.md`, 'utf8')
const GENERATOR = 'openapi-python-client==0.29.1'

let app
beforeAll(async () => {
  app = await packedProject()
  // Its arguments have every kind of schema, for the generator to meet.
  app.write('contracts/shapes.ts', readFileSync(`${root}packages/cli/test/contracts/shapes.ts`))
  await app.startDev('psephos dev contracts/*.ts --nodes 1')
}, SLOW_MS)

const serve = async (command) => JSON.parse((await app.serve(`${command} --json`, /\{"ready".*\n/))[0])

needs('curl', 'python3-venv').test(
  'the guide works, with a Python client that is generated from the OpenAPI document',
  async () => {
    const { url, token } = await serve(excerptOf(guide, 'serve'))
    expect(token).toBeUndefined()
    for (const { file, text } of readSamples(guide)) app.write(file, text)
    const output = await app.run(`export URL=${url} TOKEN
      python3 -m venv python && . python/bin/activate && pip install --quiet --no-compile ${GENERATOR}
      ${excerptOf(guide, 'curl')}
      ${excerptOf(guide, 'generate')}
      python pay.py
      ${excerptOf(guide, 'events')}`)
    expect(output).toContain('{"result":"100000000000000000000"}')
    expect(output).toContain(/```text excerpt\n([^`]+)```/.exec(guide)[1])
    expect(output).toMatch(/^id: events1-.*\ndata: .*"amount":"18446744073709551617"/m)
  },
  SLOW_MS,
)

test('it listens on loopback, with a token for each key, and refuses a key or a port that is taken', async () => {
  const { url, token, users } = await serve('psephos serve --key .psephos/keys/bob.key --as carol')
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/)
  expect(users.map(({ user }) => user.split('@')[0])).toEqual(['bob', 'carol'])
  expect(token).toBe(users[0].token)
  for (const { user, token } of users) {
    const response = await fetch(`${url}/v1/whoami`, { headers: { authorization: `Bearer ${token}` } })
    expect((await response.json()).id).toBe(user)
  }
  expect((await fetch(`${url}/v1/whoami`)).status).toBe(401)
  await expect(app.run('psephos serve --as bob --as bob')).rejects.toThrow(/is given twice/)
  await expect(app.run(`psephos serve --as bob --port ${new URL(url).port}`)).rejects.toThrow(/is in use/)
})
