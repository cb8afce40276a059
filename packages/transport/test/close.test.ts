import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
import { expect, test } from '@jest/globals'
import { keyOf, keyPairFromSeed } from '@psephos/core'
import { openTransport } from '../src/index.js'

/** Closes at each of many moments of a dial. Nothing else keeps its process alive. */
const SCRIPT = `
const { openTransport } = await import(process.argv[1])
const { network, member } = JSON.parse(process.argv[2])
const listener = { opened() {}, closed() {}, received() {} }
await Promise.all(Array.from({ length: 40 }, async (_, at) => {
  const transport = await openTransport({ network, listener })
  transport.setPeers([member])
  await new Promise((resolve) => setTimeout(resolve, 5 * at))
  await transport.close()
}))
console.log('closed')
`

test('a script goes on after closing, even in the middle of a dial', async () => {
  const [key, network] = [keyPairFromSeed(new Uint8Array(32).fill(1)), 'a'.repeat(64)]
  const listener = { opened() {}, closed() {}, received() {} }
  const server = await openTransport({ network, listener, key, listen: ['/ip4/127.0.0.1/tcp/0'] })
  const given = JSON.stringify({ network, member: { name: 'm1', key: keyOf(key), addresses: server.addresses } })
  const module = new URL('../src/index.ts', import.meta.url).href
  const args = ['--import', 'tsx', '--input-type=module', '-e', SCRIPT, module, given]
  const { stdout } = await promisify(execFile)(process.execPath, args).finally(() => server.close())
  expect(stdout).toBe('closed\n')
})
