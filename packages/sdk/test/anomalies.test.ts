/** Adya's anomalies, each provoked through a contract's methods and through interactive transactions. */
import { beforeAll, describe, expect, test } from '@jest/globals'
import { approve, policy } from 'psephos/contract'
import { testLedger } from 'psephos/testing'
import cells, { SCRIPTS } from './contracts/cells.js'

const CROWD = 12
let ledger

beforeAll(async () => {
  ledger = await testLedger({
    contracts: [cells],
    policies: [policy({ name: 'cells-rules', governs: ['cells'], vote: () => approve() })],
  })
})

const userAt = (index) => ledger.as(['alice', 'bob', 'carol'][index % 3])

const byContract = async (user, script, group, n) => (await user.contract('cells').run({ script, group, n })).result

/** Every read is a round trip, so the steps of concurrent scripts interleave. */
const interactively = (user, script, group, n) =>
  user.transaction(async (tx) => {
    const steps = SCRIPTS[script](tx.table('cells', 'rows'), group, n)
    let step = steps.next()
    while (!step.done) step = steps.next(await step.value)
    return step.value
  })

describe.each([
  ['through a contract', byContract],
  ['through interactive transactions', interactively],
])('%s', (way, run) => {
  /** Runs the scripts in turn among a crowd, all at once, on rows of their own. */
  async function race(...scripts) {
    const group = `${way} ${expect.getState().currentTestName}`
    await run(userAt(0), 'setBoth', group, 1)
    const calls = Array.from({ length: CROWD }, (_, at) => run(userAt(at), scripts[at % scripts.length], group, at + 2))
    const results = (await Promise.allSettled(calls)).map((ended) => {
      if (ended.status === 'fulfilled') return ended.value
      expect(ended.reason.message).toContain('ROLLED_BACK')
    })
    return { results, pairs: results.filter(Array.isArray), final: await run(userAt(0), 'readBoth', group, 0) }
  }

  test('G0: writes to two rows are never interleaved', async () => {
    const { final } = await race('setBoth', 'setBothBackwards')
    expect(final[0]).toBeGreaterThan(1)
    expect(final[1]).toBe(final[0])
  })

  test('G1a: nothing that was rolled back is read', async () => {
    const { pairs, final } = await race('writeThenFail', 'readBoth')
    expect([...pairs, final]).toEqual(Array(CROWD / 2 + 1).fill([1, 1]))
  })

  test('G1b: no intermediate value is read', async () => {
    const { pairs } = await race('writeTwice', 'readBoth')
    expect(pairs.filter(([x]) => x > 0)).toHaveLength(CROWD / 2)
  })

  test("G1c: no two transactions each read the other's write", async () => {
    const { results } = await race('writeXReadY', 'writeYReadX')
    const readFrom = (n) => results[n - 2]
    for (let start = 2; start < CROWD + 2; start++) {
      let at = start
      for (let steps = 0; steps < CROWD && at !== 1; steps++) at = readFrom(at)
      expect(at).toBe(1)
    }
  })

  test('no update is lost', async () => {
    expect((await race('increment')).final[0]).toBe(1 + CROWD)
  })

  test('no read is skewed', async () => {
    const { pairs } = await race('move', 'readBoth')
    expect(pairs.map(([x, y]) => x + y)).toEqual(Array(CROWD / 2).fill(2))
  })

  test('no write is skewed', async () => {
    const { results, final } = await race('leaveX', 'leaveY')
    expect([results.filter(Boolean).length, final[0] + final[1]]).toEqual([1, 1])
  })

  test('no phantom gets past a scan', async () => {
    expect((await race('bookIfRoom')).results.filter(Boolean)).toHaveLength(3)
  })
})
