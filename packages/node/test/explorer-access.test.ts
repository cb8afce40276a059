import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, expect, test } from '@jest/globals'
import { Access } from '../src/explorer/access.js'
import { readConfig, writeConfig } from '../src/folder/config.js'
import { createHttpServer, listenHttp } from '../src/http/server.js'

const dir = await mkdtemp(join(tmpdir(), 'psephos-'))
afterAll(() => rm(dir, { recursive: true }))

// A proxy that adds no header sends just what a browser on this machine does.
test.each([
  [false, {}, {}],
  [true, { explorerSignIn: 'unless-local' }, {}],
  [false, { explorerSignIn: 'unless-local' }, { via: '1.1 proxy' }],
  [false, { explorerSignIn: 'unless-local', httpNames: ['ledger.example'] }, {}],
])('admitted from loopback with no key: %s, with the settings %j and headers %j', async (admitted, given, headers) => {
  await writeConfig(dir, { httpPort: 0, ...given })
  const config = await readConfig(dir, {})
  const access = new Access({ node: { id: 'node@acme' } }, config)
  const app = await createHttpServer(dir, config)
  app.get('/', (request) => access.readerOf(request) !== undefined)
  const answer = await (await fetch(await listenHttp(app, config), { headers })).json()
  await app.close()
  expect(answer).toBe(admitted)
})
