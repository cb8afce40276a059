import { fileURLToPath } from 'node:url'
import { expect, test } from '@jest/globals'
import { buildContract } from '@psephos/sandbox'
import { testLedger } from 'psephos/testing'
import { collect, failure } from './network.js'

const [PEOPLE, INDEXED] = ['people', 'people-indexed'].map((name) =>
  fileURLToPath(new URL(`contracts/${name}.ts`, import.meta.url)),
)

test('a key or name that cannot match is an error, unless earlier code gave it a past', async () => {
  const ledger = await testLedger({ contracts: [PEOPLE], members: 1 })
  const auditor = ledger.as('auditor')
  await auditor.contract('people').join({ from: 1, to: 2 })
  expect(await auditor.history('people', 'people', 2)).toEqual([])
  expect((await failure(auditor.history('people', 'people', '1'))).message).toMatch(/people\.people: expected a whole/)
  for (const from of [0, 'now']) {
    const misspelt = await failure(collect(auditor.events({ contract: 'people', name: 'joined', from })))
    expect(misspelt).toMatchObject({ code: 'INVALID_ARGUMENT', message: expect.stringMatching(/it has: Joined/) })
  }
  expect((await failure(collect(auditor.changes({ contract: 'people', table: 'peeple' })))).path).toBe('table')

  await ledger.upgrade(INDEXED)
  expect(await collect(auditor.events({ contract: 'people', name: 'Joined', until: 'now' }))).toHaveLength(1)
  expect(await collect(auditor.events({ contract: 'people', name: 'Left', until: 'now' }))).toEqual([])
})

test('the nodes fill a new index by themselves', async () => {
  const ledger = await testLedger({ contracts: [PEOPLE], members: 1 })
  const officer = ledger.as('officer-1')
  for (const from of [0, 2600]) await officer.contract('people').join({ from, to: from + 2600 })
  const { id, state } = await officer.contracts.deploy([(await buildContract(INDEXED)).artifact])
  if (state === 'proposed') await ledger.approve(id)
  const isBuilding = async () => (await officer.contracts.list()).some(({ building }) => building.length > 0)
  for (let looks = 0; looks < 100 && (await isBuilding()); looks++) await officer.height()
  const scan = { contract: 'people', table: 'people', index: 'email', options: { prefix: '5199@example.org' } }
  expect((await officer.contract('_ledger').scan(scan)).rows).toMatchObject([{ key: 5199 }])
})

test('a ledger that was open before an upgrade calls a query that has become a method', async () => {
  const [before, after] = ['shapes', 'shapes-upgraded'].map((name) =>
    fileURLToPath(new URL(`../../cli/test/contracts/${name}.ts`, import.meta.url)),
  )
  const ledger = await testLedger({ contracts: [before], members: 1 })
  const shapes = ledger.as('alice').contract('shapes')
  expect(await shapes.wasQuery()).toBe('query')
  await ledger.upgrade(after)
  expect((await shapes.wasQuery()).result).toBe('method')
})
