import { once } from 'node:events'
import { createServer } from 'node:http'
import { inspect } from 'node:util'
import { afterAll, beforeAll, expect, test } from '@jest/globals'
import { connect, generateKey, loadKey, saveKey } from '@psephos/sdk'
import fc from 'fast-check'
import { redactUrls } from '../src/redact.js'

test.each([
  ['at https://ann:hunter2@host:8443/a failed', 'at https://***@host:8443/a failed'],
  ['postgres://ann:p@ss/w#rd@db/ledger', 'postgres://***@db/ledger'],
  ['wss://token@[::1]:80/a?key=1&b=2#c', 'wss://***@[::1]:80/a?***'],
  ['http://host:7480/users/alice@acme', 'http://host:7480/users/alice@acme'],
  ['file:///app/node_modules/@scope/a.js:1:2', 'file:///app/node_modules/@scope/a.js:1:2'],
])('%s is shown as %s', (text, shown) => expect(redactUrls(text)).toBe(shown))

test('no password or query is left, and JSON stays JSON', () => {
  const hidden = fc.property(fc.string(), fc.string(), fc.string(), (around, password, token) => {
    const url = Object.assign(new URL('https://ann@host/path'), { password: `${password}SECRET` })
    url.searchParams.set('key', `${token}SECRET`)
    const { text } = JSON.parse(redactUrls(JSON.stringify({ text: `${around} ${url} ${around}` })))
    expect(text).toContain(' https://***@host/path?*** ')
    expect(text).not.toContain('SECRET')
  })
  fc.assert(hidden, { seed: 1 })
})

const requests = []
const proxy = createServer(({ url, headers: { authorization } }, response) => {
  requests.push({ url, authorization })
  response.writeHead(403).end(`refused ${url} ${decodeURIComponent(url)} ${authorization}`)
})
beforeAll(() => once(proxy.listen(0, '127.0.0.1'), 'listening'))
afterAll(() => proxy.close())

test("a gateway's credentials reach its proxy, and no error shows them, even if the proxy's page does", async () => {
  const host = `127.0.0.1:${proxy.address().port}`
  const gateway = `http://ann:SECRET%40é@${host}/SECRET-path/?token=SECRET%2Fquery`
  const options = { gateway, genesisHash: '0'.repeat(64), signer: generateKey(), timeoutMs: 300 }
  let error
  do error = await connect(options).catch((thrown) => thrown)
  while (error.code === 'UNAVAILABLE' && !error.message.includes('HTTP 403'))
  const basic = Buffer.from('ann:SECRET@é').toString('base64')
  expect(requests).toContainEqual({
    url: '/SECRET-path/gateway/v2/sessions?token=SECRET%2Fquery',
    authorization: `Basic ${basic}`,
  })
  expect(error.message).toContain(`http://${host}/…: HTTP 403 refused`)
  expect(inspect(error)).not.toContain('SECRET')
  expect(inspect(error)).not.toContain(basic)
})

test('nor does the error for a URL that is malformed, or given as a file', async () => {
  const url = 'https://ann:SECRET@ledger.invalid/file?token=SECRET'
  const options = { genesisHash: '0'.repeat(64), signer: generateKey() }
  const failures = [connect({ ...options, profile: url }), loadKey(url), connect({ ...options, gateway: `x${url}` })]
  for (const { reason } of await Promise.allSettled(failures)) {
    expect(reason.code).toMatch(/^INVALID_/)
    expect(inspect(reason)).not.toContain('SECRET')
  }
})

test.each(['pin-value=SECRET', 'PIN-VALUE=SE CRET&module-path=/a.so', 'pin-value=SEC?RET'])(
  'nor does the error for a PKCS#11 URI with %s, wherever it is given',
  async (query) => {
    const uri = `pkcs11:object=ann?${query}`
    const failures = [loadKey(uri), connect({ signer: generateKey(), profile: uri }), saveKey(uri, generateKey())]
    for (const { reason } of await Promise.allSettled(failures)) {
      expect(reason.code).toBe('INVALID_FILE')
      expect(inspect(reason)).not.toMatch(/SEC|RET/)
    }
  },
)

test('nor that for a PIN that was given as its source', async () => {
  const error = await loadKey('pkcs11:object=ann?module-path=/a.so&pin-source=SECRET').catch((error) => error)
  expect(error.message).toContain('pin-source')
  expect(inspect(error)).not.toContain('SECRET')
})
