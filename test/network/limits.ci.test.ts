import { join } from 'node:path'
import { afterAll, beforeAll, expect, test } from '@jest/globals'
import { API_PATH } from '@psephos/node/explorer-api'
import { root, sharedHead, startCluster } from '../cluster/index.js'

let cluster, alice, edges
beforeAll(async () => {
  cluster = await startCluster({ files: [join(root, 'test/network/contracts/edges.ts')] })
  alice = await cluster.connect('alice')
  edges = alice.contract('edges')
})
afterAll(() => cluster.close())

test('100 scans of rows on the disk commit, and 101 are refused by name', async () => {
  for (const from of [0, 1000, 2000]) await edges.fill({ from, to: from + 1000 })
  await alice.height()
  expect((await edges.scans({ count: 100 })).result).toBe(100)
  await expect(edges.scans({ count: 101 })).rejects.toMatchObject({ code: 'LIMIT_EXCEEDED', reason: 'TOO_MANY_SCANS' })
})

test('a result that is not ASCII commits up to the limit in bytes, and is refused by name past it', async () => {
  expect((await edges.repeat({ text: '語', count: 1_354_000 })).result).toHaveLength(1_354_000)
  for (const count of [1_355_000, 3_500_000]) {
    await expect(edges.repeat({ text: '語', count })).rejects.toMatchObject({
      code: 'LIMIT_EXCEEDED',
      reason: 'EFFECTS_TOO_LARGE',
    })
  }
})

test('the command refuses a number that it would round', async () => {
  const refused = await cluster.run('call', 'edges.echo', '{"value":9007199254740993}', '--as', 'alice')
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining('value: the number 9007199254740993') })
})

async function explore(name, question) {
  const request = { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(question) }
  return (await fetch(`${cluster.nodes[0].http}${API_PATH}/${name}`, request)).json()
}

test.each([
  ['table', { prefix: '"1"' }, 'expected a number'],
  ['table', { after: '{"$n":"1"}' }, 'after: expected a number'],
  ['table', { table: 'rose' }, 'edges.rose'],
  ['key', { key: '"1"' }, 'key: expected a whole number'],
  ['key', { key: '1.00000000000000000001' }, 'would be read as 1'],
])("the explorer's %s refuses %j", async (name, question, message) => {
  const answer = await explore(name, { contract: 'edges', table: 'rows', ...question })
  expect(answer).toEqual({ code: 'INVALID_ARGUMENT', message: expect.stringContaining(message) })
})

test('the explorer shows 25 rows, the earlier values of 50 writes, and the writers of 12 reads', async () => {
  const { id } = await edges.copy({ count: 51 })
  await alice.height()
  await sharedHead(cluster.nodes)
  expect((await explore('table', { contract: 'edges', table: 'rows' })).rows).toHaveLength(25)
  const { before, writers } = (await explore('transaction', { id })).commit.state
  expect([before.length, writers.length]).toEqual([50, 12])
})
