import { afterAll, beforeAll, expect, test } from '@jest/globals'
import { Validator } from '@seriousme/openapi-schema-validator'
import { verifyReceipt } from 'psephos'
import { testLedger } from 'psephos/testing'
import purseRules from '../../sdk/test/contracts/purse-rules.js'
import purse from '../../sdk/test/contracts/purse.js'
import { startServer } from '../src/serve/server.js'

let network, server
beforeAll(async () => {
  const shards = { side: { contracts: [purse], policies: [purseRules] } }
  network = await testLedger({ members: 1, shards: { ...shards, far: shards.side } })
  const served = [{ token: 'alice', ledger: network.as('alice') }]
  server = await startServer(served, { host: '127.0.0.1', port: 0, onFault: console.error })
})
afterAll(async () => {
  await server.close()
  await network.close()
})

function open(path, body = undefined) {
  const headers = { authorization: 'Bearer alice' }
  return fetch(server.url + path, { method: body ? 'POST' : 'GET', headers, body: JSON.stringify(body) })
}
const ask = async (path, body = undefined) => (await open(path, body)).json()
const add = (shard, by) => ({ shard, contract: 'purse', method: 'add', args: { name: 'x', by } })

test('every route reaches the shard that its URL names, and a batch the shard of each call', async () => {
  expect((await ask('/v1/contracts/purse/add?shard=side', { name: 'x', by: '1' })).result).toBe('1')
  const look = { contract: 'purse', method: 'look' }
  const batch = await ask('/v1/batch?shard=side', { calls: [add('far', '5'), look], disclose: ['far'] })
  expect(batch.result).toEqual(['5', ['side', 'far add']])
  expect(batch.receipt.parts).toMatchObject([{ shard: 'side' }, { shard: 'far', result: ['5'] }])
  expect(await ask('/v1/contracts/purse/held?shard=far', { name: 'x' })).toEqual({ result: '5' })
  const sql = 'select a.value + b.value as sum from side.purse.coins a, far.purse.coins b'
  expect((await ask('/v1/sql', { sql })).rows).toEqual([{ sum: '6' }])
  expect(await ask(`/v1/transactions/${batch.id}?shard=far`)).toMatchObject({ id: batch.id, hidden: [] })
  const proof = await ask(`/v1/transactions/${batch.id}/proof?shard=far`)
  expect(verifyReceipt(proof, network.shard('far').genesisHash).result).toEqual([5n])
  expect(await (await open('/v1/events?shard=far&contract=purse&until=now')).text()).toContain(batch.id)
})

test('a problem names the shard and the call', async () => {
  const failed = await ask('/v1/batch', { calls: [add('side', '1'), add('far', '-99')] })
  expect(failed).toMatchObject({ status: 422, reason: 'TOO_FEW', shard: 'far', callIndex: 1 })
  expect(await ask('/v1/contracts/purse/held', { name: 'x' })).toMatchObject({ status: 404 })
  expect((await ask('/v1/whoami?shard=none')).detail).toContain('main, side, far')
  expect((await ask('/v1/whoami?shard=side&shard=far')).detail).toContain('twice')
})

test("a shard's OpenAPI document is valid, and its contracts' operations name that shard", async () => {
  const api = await ask('/openapi.json?shard=side')
  expect(await new Validator().validate(structuredClone(api))).toEqual({ valid: true })
  const { parameters } = api.paths['/v1/contracts/purse/add'].post
  expect(parameters.at(-1)).toMatchObject({ name: 'shard', required: true, schema: { default: 'side' } })
})
