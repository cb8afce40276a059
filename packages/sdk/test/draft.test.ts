import { expect, test } from '@jest/globals'
import { PsephosError } from '../src/error.js'
import { Draft } from '../src/interactive/draft.js'
import { ROWS_AT_ONCE } from '../src/interactive/reads.js'

test('a snapshot checks each written row that it may read, among any number that it may not', async () => {
  const draft = new Draft({ connection: {} }, {}, 'snapshot')
  // Having asked, it has a snapshot. The answers come from here.
  await draft.ask('manifest', {}).catch(() => {})
  draft.ask = async (_, { keys }) => {
    if (keys.length === 2) await new Promise((resolve) => setTimeout(resolve))
    if (keys.some((key) => key !== 'mine')) throw new PsephosError('UNAUTHORIZED', 'may not read')
    return ['before']
  }
  const diary = { contract: 'books', table: 'diary' }
  for (let key = 0; key <= ROWS_AT_ONCE; key++) draft.write(diary, key, 'after')
  draft.write(diary, 'mine', 'after')
  expect((await draft.observations()).reads).toEqual([{ ...diary, key: 'mine', value: 'before' }])
})

test.each([
  [{}, 'bob', false],
  [{ prefix: ['bob'] }, ['bob', 1], false],
  [{ prefix: ['ann'] }, ['bob', 1], true],
])('a snapshot that scanned %j, and may no longer read %j, may write it: %j', async (options, key, mayWrite) => {
  const draft = new Draft({ connection: {} }, {}, 'snapshot')
  await draft.ask('manifest', {}).catch(() => {})
  draft.ask = async (method) => {
    if (method === 'scan') return { rows: [] }
    throw new PsephosError('UNAUTHORIZED', 'may not read')
  }
  const diary = { contract: 'books', table: 'diary' }
  await draft.scan(diary, options)
  draft.write(diary, key, 'after')
  expect(await draft.observations().catch(({ code }) => code)).toEqual(
    mayWrite ? { reads: [], ranges: [] } : 'UNAUTHORIZED',
  )
})
