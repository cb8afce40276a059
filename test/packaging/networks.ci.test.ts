import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { createServer, request } from 'node:http'
import { connect } from 'node:net'
import { networkInterfaces } from 'node:os'
import { buffer, text } from 'node:stream/consumers'
import { afterEach, beforeAll, expect, test } from '@jest/globals'
import { choosePorts } from '../cluster/index.js'
import { skippedUnless } from '../jest/needs.js'
import { packedProject } from './packed.js'
import { SLOW_MS } from './token-app.js'

const NOTES = `import { contract, method, t } from 'psephos/contract'
export default contract({ name: 'notes', methods: { measure: method({ text: t.string() }, (_, { text }) => text.length) } })`

let app, port, httpPort
beforeAll(async () => {
  ;[port, httpPort] = await choosePorts(2)
  app = await packedProject()
  app.write('contracts/notes.ts', NOTES)
  await app.run(`psephos key new ann.key
    psephos member init acme --dir node --address localhost:${port} --officer ann=ann.key
    psephos genesis build --name test --contract contracts/notes.ts *.member.json
    psephos genesis sign genesis.json --dir node
    psephos node init genesis.json *.signature.json --dir node --http-port ${httpPort}`)
  await app.serve('env PSEPHOS_TRUSTED_PROXIES=127.0.0.1,10.0.0.0/8 psephos node start --dir node', /"msg":"ready"/)
}, SLOW_MS)

const proxies = []
afterEach(() => proxies.splice(0).forEach((proxy) => proxy.close().closeAllConnections()))

/** A proxy that passes no WebSocket. `judge` may give a status to refuse with, 'hang up', or another path. */
async function startProxy(judge) {
  const proxy = createServer(async (incoming, response) => {
    const { method, url, headers } = incoming
    const body = await buffer(incoming).catch(() => Buffer.of())
    const verdict = headers.upgrade ? 400 : judge({ url, headers, body })
    if (verdict === 'hang up') return response.destroy()
    if (typeof verdict === 'number') return response.writeHead(verdict).end(`refused ${JSON.stringify(headers)}`)
    const options = { host: '127.0.0.1', port: httpPort, method, path: verdict ?? url, headers }
    request(options, (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers)))
      .on('error', () => response.destroy())
      .end(body)
  })
  proxies.push(proxy)
  await once(proxy.listen(0, '127.0.0.1'), 'listening')
  return `http://127.0.0.1:${proxy.address().port}`
}

/** What a call with so many characters gives, or how it fails. `options` is source text. */
function measure(options, length = 1, timeoutMs = 60_000) {
  app.write(
    'client.js',
    `import { connect, loadKey } from 'psephos'
    let asked = 0
    try {
      const ledger = await connect({ profile: 'node/profile.json', signer: await loadKey('ann.key'), ${options} })
      const call = ledger.contract('notes').measure({ text: '語'.repeat(${length}) }, { timeoutMs: ${timeoutMs} })
      console.log((await call.finally(() => ledger.close())).result)
    } catch ({ code, message }) {
      console.log(code, message)
    }`,
  )
  return app.run('node client.js').then((output) => output.trim())
}

const hasIPv6 = Object.values(networkInterfaces()).some((all) => all.some(({ address }) => address === '::1'))

skippedUnless(hasIPv6, 'IPv6').test('a node listens on IPv4 and IPv6 by default', async () => {
  const profile = JSON.parse(readFileSync(`${app.folder}/node/profile.json`, 'utf8'))
  for (const host of ['ip4/127.0.0.1', 'ip6/::1']) {
    const members = [{ ...profile.members[0], addresses: [`/${host}/tcp/${port}`] }]
    expect(await measure(`profile: ${JSON.stringify({ ...profile, members })}`)).toBe('1')
  }
})

test("headers and a URL's query reach an authenticating proxy as they were given, and no error shows them", async () => {
  const tokens = new Set()
  const url = await startProxy(({ url, headers: { authorization } }) => {
    tokens.add(authorization)
    if (!url.endsWith('?sig=a%2Bb/&path=/') || !authorization?.startsWith('Bearer good')) return 401
  })
  const gateway = `${url}/?sig=a%2Bb/&path=/`
  expect(
    await measure(`gateway: '${gateway}', headers: async () => ({ Authorization: 'Bearer good-' + asked++ })`),
  ).toBe('1')
  expect(tokens.size).toBeGreaterThan(2)
  const refused = await measure(`gateway: '${gateway}', headers: { authorization: 'Bearer SECRET' }, timeoutMs: 3000`)
  expect(refused).toMatch(/^UNAVAILABLE .*HTTP 401/)
  expect(refused).not.toContain('SECRET')
  expect(await measure(`headers: { authorization: 'Bearer good' }`)).toMatch(
    /^INVALID_ARGUMENT headers: name the gateway/,
  )

  app.write('headers.txt', '\ufeffAuthorization: Bearer good\r\n\r\n')
  const query = `psephos query _ledger.whoami --profile node/profile.json --key ann.key --gateway '${gateway}'`
  expect(await app.run(`chmod 600 headers.txt && ${query} --headers-file headers.txt`)).toContain('ann@acme')
})

test.each([413, 'hang up'])(
  'a large call commits through a proxy that meets a large body with: %s',
  async (refusal) => {
    let refusals = 0
    const gateway = await startProxy(({ body }) => (body.length > 20_000 ? (refusals++, refusal) : undefined))
    expect(await measure(`gateway: '${gateway}'`, 200_000)).toBe('200000')
    expect(refusals).toBeGreaterThan(0)
  },
)

test.each([413, 403])('a call that a proxy always refuses with %d names that cause', async (status) => {
  const gateway = await startProxy(({ body }) => (body.includes('語') ? status : undefined))
  expect(await measure(`gateway: '${gateway}'`, 10, 3000)).toContain(`HTTP ${status}`)
})

test('a load balancer that sends a session to another node is told that it must be sticky', async () => {
  const gateway = await startProxy(({ url }) => url.replace(/sessions\/.+/, 'sessions/of-another-node'))
  expect(await measure(`gateway: '${gateway}', timeoutMs: 3000`)).toMatch(/^UNAVAILABLE .*sticky sessions/)
})

test("clients behind a trusted proxy have limits of their own, and no one else's word is taken", async () => {
  /** In one write, so that the node sees them within one second, however slow it is. */
  async function refusalsOf(localAddress, clients) {
    const head = 'POST /gateway/v2/sessions HTTP/1.1\r\nHost: localhost\r\nContent-Length: 0\r\n'
    const requests = clients.map((client) => `${head}X-Forwarded-For: ${client}\r\n\r\n`)
    const socket = connect({ host: '127.0.0.1', port: httpPort, localAddress })
    socket.write(`${requests.join('')}GET /healthz HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n`)
    return [...(await text(socket)).matchAll(/"([\d.]+) may open 100 sessions/g)].map(([, address]) => address)
  }
  const flood = Array.from({ length: 101 }, (_, at) => `192.0.2.${at}, 203.0.113.5, 10.1.1.1`)
  expect(await refusalsOf('127.0.0.1', [...flood, '203.0.113.6'])).toEqual(['203.0.113.5'])
  if (process.platform === 'linux') expect(await refusalsOf('127.0.0.2', flood)).toEqual(['127.0.0.2'])
})
