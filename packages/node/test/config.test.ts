import { chmod, mkdtemp, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, expect, test } from '@jest/globals'
import { findRunningNode } from '../src/admin/client.js'
import { readConfig } from '../src/folder/config.js'
import { readSettings } from '../src/folder/settings.js'

const dir = await mkdtemp(join(tmpdir(), 'psephos-'))
afterAll(() => rm(dir, { recursive: true }))

async function read(fields, environment = {}) {
  await writeFile(join(dir, 'config.json'), JSON.stringify({ format: 'psephos-node', version: 1, ...fields }))
  return readConfig(dir, environment)
}

test('by default only the libp2p port is exposed', async () => {
  expect(await read({})).toMatchObject({
    listen: ['/ip4/0.0.0.0/tcp/7400', '/ip6/::/tcp/7400'],
    httpHost: '127.0.0.1',
    httpNames: [],
  })
})

test('the environment overrides the file', async () => {
  const environment = { PSEPHOS_HTTP_PORT: '81', PSEPHOS_HTTP_NAMES: 'A.example, b.example,', PSEPHOS_LOG_LEVEL: '' }
  expect(await read({ httpPort: 80, logLevel: 'warn' }, environment)).toMatchObject({
    httpPort: 81,
    httpNames: ['a.example', 'b.example'],
    logLevel: 'warn',
  })
})

test("the command's other variables, and Kubernetes's, are not taken for misspellings", async () => {
  const others = 'DIR KEY PROFILE PASSPHRASE DEBUG PORT SERVICE_HOST SERVICE_PORT'.split(' ')
  expect(await read({}, Object.fromEntries(others.map((name) => [`PSEPHOS_${name}`, '1'])))).toEqual(await read({}))
})

test.each([
  ['config.json: httpport: no such field; the nearest is httpPort', { httpport: 80 }, {}],
  ['the nearest is readsPerSecond', { quotas: { acme: { readPerSecond: 1 } } }, {}],
  ['quotas.acme: expected Object', { quotas: { acme: 5 } }, {}],
  ['config.json: listen.0: expected an address such as', { listen: ['0.0.0.0:7400'] }, {}],
  ['no variable is named PSEPHOS_VOTER; the nearest is PSEPHOS_VOTERS', {}, { PSEPHOS_VOTER: 'own.mjs' }],
  ['quotas.acme: give transactionsPerSecond', { quotas: { acme: {} } }, {}],
  ['a newer release', { version: 2, later: true }, {}],
  ['give both tlsCertificate and tlsKey', { tlsCertificate: 'a.pem' }, {}],
  ['PSEPHOS_HTTP_PORT: expected number', {}, { PSEPHOS_HTTP_PORT: 'eighty' }],
])('a wrong setting is named: %s', async (message, fields, environment) => {
  await expect(read(fields, environment)).rejects.toThrow(message)
})

test.each([
  ['settings', { policies: {} }, readSettings],
  ['control', { pid: 2 ** 31 - 1, url: '', token: '' }, findRunningNode],
])('%s.json is refused if others can read it', async (name, fields, open) => {
  const path = join(dir, `${name}.json`)
  await writeFile(path, JSON.stringify({ format: `psephos-${name}`, version: 1, ...fields }), { mode: 0o600 })
  await open(dir)
  await chmod(path, 0o644)
  await expect(open(dir)).rejects.toThrow(`run chmod 600 ${path}`)
})
