import { readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, afterEach, expect, jest, test } from '@jest/globals'
import { verifyExports } from '@psephos/node/audit'
import { createExecutor } from '@psephos/sandbox'
import { connect, loadKey, loadProfile } from 'psephos'
import { choosePorts, ClusterNode, psephosJson, sharedHead, until } from '../cluster/index.js'
import { unpack } from '../fixtures/releases.js'

const [killed, stopped] = [unpack('killed-0.1.0.tar.br'), unpack('release-0.1.0.tar.gz')]
afterAll(() => [killed, stopped].forEach((dir) => rmSync(dir, { recursive: true })))
afterEach(() => void jest.restoreAllMocks())

const verify = (dir, ...files) =>
  verifyExports(
    files.map((file) => join(dir, file)),
    { execute: true, progress() {} },
  ).then(([summary]) => summary)

const prototype = Object.getPrototypeOf(await createExecutor({ member: '' }))
const { execute } = prototype

/** Seen from an executor that differs, honest members are ones that colluded. */
function differIn(isChosen, change) {
  jest.spyOn(prototype, 'execute').mockImplementation(function (request, caller, state) {
    const execution = execute.call(this, request, caller, state)
    return isChosen(request) ? { ...execution, ...change(state) } : execution
  })
}
const isTransfer = ({ calls }) => calls[0].method === 'transfer'
const failing = (kind, reason) => (state) => {
  state.rollback()
  return { outcome: { type: 'failed', kind, reason, message: '', data: 'null' } }
}

test('a call of 0.1.0 that swallowed a fail is named as not repeatable', async () => {
  const { notRepeatable, versions, height } = await verify(killed, 'ledger.jsonl')
  expect(versions).toEqual([{ version: 1, from: 1, until: height }])
  const facts = JSON.parse(readFileSync(join(killed, 'facts.json'), 'utf8'))
  expect(notRepeatable).toMatchObject([{ id: facts.ids.swallowed, version: 1 }])
})

test.each([
  ['other writes', (state) => state.put('token/balances/other', '1')],
  ['a payment that the contract refuses', failing('contract', 'INSUFFICIENT_FUNDS')],
])('no fix excuses %s in a block of 0.1.0', async (_, change) => {
  differIn(isTransfer, change)
  await expect(verify(stopped, 'ledger.jsonl')).rejects.toThrow(/executed again, it differs/)
})

test('an upgraded node moves the ledger on by itself, and from then on nothing is excused', async () => {
  const node = new ClusterNode({ member: 'member-1', dir: join(stopped, 'node'), http: '' })
  // A node sends the move as a client would, so it must be able to dial itself.
  const listen = (await choosePorts(1)).map((port) => `/ip4/127.0.0.1/tcp/${port}`)
  const config = join(node.dir, 'config.json')
  writeFileSync(
    config,
    JSON.stringify({ ...JSON.parse(readFileSync(config, 'utf8')), listen, dial: { 'member-1': listen } }),
  )
  let ledger
  let id
  try {
    await node.start({ env: { PSEPHOS_HTTP_PORT: '0' } })
    await until('it has moved on', () => node.log.some(({ msg }) => msg.includes('execution version')), 30_000)
    const profile = await loadProfile(join(node.dir, 'profile.json'))
    const members = [{ ...profile.members[0], addresses: listen }]
    ledger = await connect({ profile: { ...profile, members }, signer: await loadKey(join(stopped, 'alice.key')) })
    await expect(ledger.contract('_ledger').upgrade({})).rejects.toThrow('already has execution version 2')
    id = (await ledger.contract('token').transfer({ to: 'officer-1@member-1', amount: 1n })).id
    await sharedHead([node])
    await psephosJson(['audit', 'export', 'now.jsonl', '--dir', 'node'], { cwd: stopped })
  } finally {
    await Promise.all([ledger?.close(), node.kill()])
  }
  const all = () => verify(stopped, 'ledger.jsonl', 'now.jsonl')
  expect(await all()).toMatchObject({ versions: [{ version: 1, from: 1 }, { version: 2 }], notRepeatable: [] })

  const overLimit = failing('limit', 'OUT_OF_FUEL')
  differIn((request) => isTransfer(request) && request.id !== id, overLimit)
  expect((await all()).notRepeatable).not.toEqual([])
  differIn((request) => request.id === id, overLimit)
  await expect(all()).rejects.toThrow(`(${id}): executed again, it differs`)
})
