import { expect, jest, test } from '@jest/globals'
import { Replica } from '@psephos/protocol'
import { EXECUTION_VERSIONS } from '@psephos/sandbox'
import { testLedger } from '@psephos/testing'
import { NodeHealth } from '../src/health/node-health.js'
import { watchExecutionVersion } from '../src/enactment/execution-version.js'

test('a node that lacks the execution version that was voted in says OUTDATED, and casts no votes', async () => {
  const started = jest.spyOn(Replica.prototype, 'start')
  const ledger = await testLedger({ members: 6 })
  const replica = started.mock.contexts.at(-1)
  const log = { warn: jest.fn() }
  const health = new NodeHealth({ dir: '', config: {} }, replica, { hold() {} }, log)
  // All share one process, so the later release is there for all but the instant in which this node looks.
  EXECUTION_VERSIONS.push(3)
  replica.watch(() => EXECUTION_VERSIONS.pop())
  watchExecutionVersion(replica, log, () => health.markOutdated())
  replica.watch(() => EXECUTION_VERSIONS.push(3))
  expect(replica.status().ready).toBe(true)

  const officer = ledger.as('officer-1')
  await ledger.approve((await officer.contracts.upgradeExecution(3)).id)
  while (replica.status().height === 0 || replica.status().unsealedAttempts > 0) {
    ledger.clock.advance(250)
    await new Promise(setImmediate)
  }
  expect(log.warn.mock.calls).toEqual([[{ code: 'OUTDATED', version: 3 }, expect.any(String)]])
  const { ready, conditions, counters } = replica.status()
  expect({ ready, conditions }).toEqual({ ready: false, conditions: ['OUTDATED'] })

  await ledger.as('dave').contract('_ledger').whoami({})
  expect(replica.status().counters).toMatchObject({
    commitVotes: counters.commitVotes,
    abortVotes: counters.abortVotes,
  })
  await ledger.close()
})
