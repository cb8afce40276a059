import { expect, test } from '@jest/globals'
import { simulate } from '../command.js'
import { SEEDED_FAULTS } from './catalogue.js'

test('each seeded fault is caught by its checker, and each checker catches one', () => {
  const hunts = JSON.parse(simulate('--faults', '--json').stdout)
  expect(hunts).toMatchObject(Object.keys(SEEDED_FAULTS).map((name) => ({ name, caughtBy: expect.any(Number) })))
  expect([...new Set(hunts.map(({ check }) => check))].sort()).toEqual([
    ...[
      'acknowledged',
      'alone',
      'atomicity',
      'authority',
      'both-certificates',
      'caps',
      'crash',
      'damage',
      'dirty-read',
    ],
    ...[
      'double-vote',
      'forgery',
      'freshness',
      'jobs',
      'lock',
      'one-chain',
      'one-order',
      'progress',
      'refused',
      'rule',
      'secrecy',
    ],
    ...['serial-replay', 'serializable', 'service', 'snapshot', 'span', 'time'],
  ])
}, 600_000)
