import { join } from 'node:path'
import { afterAll, beforeAll, expect, test } from '@jest/globals'
import { root, startCluster } from '../cluster/index.js'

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
