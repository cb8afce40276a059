import { expect, test } from '@jest/globals'
import { encodeValue, hashHex, stateKeyOf } from '@psephos/core'
import { RECORDS } from '@psephos/sandbox'
import { Enactor } from '../src/enactment/enactor.js'

const [OWN, OTHER, USER] = ['own', 'other', 'user'].map((name) => hashHex(name))
const settled = () => new Promise(setImmediate)
const enactment = (caller, id) => ({
  contents: {
    attempt: {
      intents: [{ intent: { caller, calls: [{ contract: '_ledger', method: 'enact', args: encodeValue({ id }) }] } }],
    },
  },
})

/** A node that is first in turn, over this state. Each `turn` runs the timers that are set. */
async function nodeWith(rows, ledger) {
  const [state, attempts, timers] = [new Map(rows), [], new Set()]
  let watcher
  const scan = ({ from, to }) => [...state].filter(([key]) => key >= from && key < to)
  const replica = {
    key: OWN,
    watch: (given) => ((watcher = given), () => {}),
    status: () => ({ peers: [] }),
    ledger: {
      key: OWN,
      committee: { memberOf: (key) => (key === USER ? undefined : {}) },
      attempts: { all: () => attempts },
      state: { read: async (step) => step({ scan }), at: () => state },
    },
  }
  const enactor = new Enactor({
    replica,
    clock: { after: (_, action) => (timers.add(action), () => timers.delete(action)) },
    log: { info() {}, warn() {} },
    connect: async () => ({ ...ledger(state), close() {} }),
  })
  await settled()
  return {
    enactor,
    attempts,
    write(key, value) {
      state.set(key, value)
      watcher({ type: 'block', transactions: [{ effects: { writes: [[key]] } }] })
    },
    async turn() {
      for (const action of [...timers]) if (timers.delete(action)) action()
      await settled()
    },
  }
}

test.each([
  ["another node's attempt, until that is sealed", enactment(OTHER, 'a'), 3, 3],
  ["another node's attempts, for ten turns at most", enactment(OTHER, 'a'), Infinity, 10],
  ['no attempt at another proposal', enactment(OTHER, 'b'), Infinity, 0],
  ["no user's attempt", enactment(USER, 'a'), Infinity, 0],
  ['no attempt of its own', enactment(OWN, 'a'), Infinity, 0],
])('a node waits for %s', async (_, attempt, lasts, expected) => {
  const ready = stateKeyOf('_proposals', 'ready', '') + 'a'
  let isEnacted = false
  const node = await nodeWith([[ready, '1']], (state) => ({
    contract: () => ({ enact: async () => ((isEnacted = state.delete(ready)), {}) }),
  }))
  node.attempts.push({}, attempt)
  let waited = -1
  while (!isEnacted && ++waited < 20) {
    if (waited === lasts) node.attempts.length = 0
    await node.turn()
  }
  expect(waited).toBe(expected)
})

test('an index counts as blocked until its backfill has moved on', async () => {
  const key = `${RECORDS}people`
  const building = (buildFrom) => encodeValue({ indexes: { 'people.email': { revision: 1, buildFrom } } })
  const node = await nodeWith([[key, building('a')]], () => ({
    contracts: { backfill: () => Promise.reject({ code: 'CONTRACT_FAILED' }) },
  }))
  expect(node.enactor.blockedBackfills).toBe(0)
  await node.turn()
  expect(node.enactor.blockedBackfills).toBe(1)
  node.write(key, building('b'))
  expect(node.enactor.blockedBackfills).toBe(0)
})
