import { readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from '@jest/globals'
import { Committee } from '@psephos/core'
import { unpack } from '../../../../test/fixtures/releases.js'
import { createCatalog, createExecutor, executionVersionOf, hashArtifact, MemoryState } from '../../src/index.js'

test('`_ledger.upgrade` gives a ledger of 0.1.0 the present built-in contracts, once, and lets no proposal lapse', async () => {
  const dir = unpack('release-0.1.0.tar.gz')
  const { genesis, state: rows } = JSON.parse(readFileSync(join(dir, 'ledger.jsonl'), 'utf8').split('\n')[0])
  rmSync(dir, { recursive: true })
  const catalog = await createCatalog()
  const executor = await createExecutor({ member: '', catalog })
  const state = new MemoryState(rows)
  const committee = new Committee(0, genesis.members)
  const calls = [{ contract: '_ledger', method: 'upgrade', args: '{}' }]
  const request = { id: '0'.repeat(64), caller: genesis.members[0].key, calls, timeMs: 0, committee }
  const upgrade = () => executor.execute(request, executor.identify(request.caller, state, committee), state)
  const builtIns = (field) => catalog.records(state).flatMap((record) => (record.name[0] === '_' ? record[field] : []))
  const revisions = builtIns('revision')
  expect(executionVersionOf(state)).toBe(1)

  expect(upgrade().outcome).toEqual({ type: 'returned', results: ['{"version":2}'] })
  state.commit()
  expect(executionVersionOf(state)).toBe(2)
  expect(builtIns('code').sort()).toEqual(catalog.builtIns.map(hashArtifact).sort())
  expect(builtIns('revision')).toEqual([...revisions, 1])
  const list = { ...request, calls: [{ contract: '_shards', method: 'list', args: '{}' }] }
  const [listed] = executor.query(list, executor.identify(request.caller, state, committee), state).results
  expect(JSON.parse(listed)).toEqual({ name: 'main', links: [] })
  expect(upgrade).toThrow('already has execution version 2')
})
