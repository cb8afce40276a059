import { expect, test } from '@jest/globals'
import { simulate } from '../command.js'
import { SEEDED_FAULTS } from './catalogue.js'

test('each seeded fault is caught by its checker, and each checker catches one', () => {
  const hunts = JSON.parse(simulate('--faults', '--json').stdout)
  expect(hunts.filter(({ caughtBy }) => caughtBy !== undefined).map(({ name }) => name)).toEqual(
    Object.keys(SEEDED_FAULTS),
  )
  expect([...new Set(hunts.map(({ check }) => check))].sort()).toEqual([
    ...['acknowledged', 'both-certificates', 'crash', 'double-vote', 'one-chain', 'progress', 'refused', 'rule'],
    'serial-replay',
  ])
}, 300_000)
