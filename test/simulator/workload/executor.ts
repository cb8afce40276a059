import type { Hex, LedgerEvent, Manifest, Outcome } from '@psephos/core'
import {
  Inadmissible,
  type Clock,
  type Executor,
  type Opinion,
  type StateReader,
  type StateWriter,
} from '@psephos/protocol'
import type { Random } from '../world/random.js'
import { amountOf, isAddressedTo, runSteps, stepsOf, USERS, type Step } from './program.js'

/** As much of a manifest as says who may read what. */
const MANIFEST = {
  queries: { run: { allow: 'everyone' } },
  tables: { rows: { read: 'everyone' }, counters: { read: 'everyone' }, notes: { read: 'owner' }, vault: { read: [] } },
} as unknown as Manifest

/** Runs the simulator's contract natively, as one member. */
export function createExecutor(member: string, nodeKeys: ReadonlySet<Hex>, clock: Clock, random: Random): Executor {
  const pondered = new Set<Hex>()

  function opinionOn(id: Hex, steps: readonly Step[], before: StateReader): Opinion {
    const isTo = (kind: Step[0]) => isAddressedTo(member, steps, kind)
    if (isTo('ponder') && !pondered.has(id)) {
      const onAnswer = (resume: () => void) =>
        clock.after(random.between(1, 60), () => {
          pondered.add(id)
          resume()
        })
      return { verdict: 'pending', onAnswer }
    }
    const isTaken = steps.some((step) => step[0] === 'claim' && before.get(step[1]) !== undefined)
    const opposed = isTaken || isTo('oppose') || (isTo('waver') && random.chance(0.5))
    const reason = ['opposed', ...eventsOf(steps).map(({ data }) => data)].join(' ')
    return opposed ? { verdict: 'reject', reason } : { verdict: 'approve' }
  }

  return {
    identify(key, state) {
      if (nodeKeys.has(key)) return { id: `node-${key}`, member: 'nodes', roles: ['observer', 'node'] }
      const id = state.get(USERS + key)
      if (id === 'officer') return { id, member: 'board', roles: ['officer'] }
      return id === undefined ? undefined : { id, member: 'users', roles: [] }
    },
    manifest: () => MANIFEST,
    execute({ id, calls, budgets }, _caller, state) {
      const steps = stepsOf(calls)
      budgets?.push({ used: amountOf('burn', steps) })
      if (steps.some((step) => step[0] === 'expect' && runSteps([step[1]], state).seen !== step[2]))
        throw new Inadmissible('stale', 'it has changed since it was read')
      const { seen, failed, rule } = runSteps(steps, state)
      if (steps.some(([kind]) => kind === 'invalid')) throw new Inadmissible('invalid', `wrong: ${id}`)
      if (failed) state.rollback()
      const opinion = (before: StateReader): Opinion => (failed ? { verdict: 'approve' } : opinionOn(id, steps, before))
      return {
        outcome: outcomeOf(seen, failed),
        events: failed ? [] : eventsOf(steps),
        rule,
        opinion,
      }
    },
    query({ calls }, _caller, state) {
      const { seen, failed } = runSteps(stepsOf(calls), state as StateWriter)
      return outcomeOf(seen, failed)
    },
  }
}

export function eventsOf(steps: readonly Step[]): LedgerEvent[] {
  return steps.flatMap((step) => {
    if (step[0] === 'announce') return { contract: 'sim', name: 'announced', data: '1'.repeat(step[1]), to: [] }
    return step[0] === 'confide' ? { contract: 'sim', name: 'confided', data: step[2], to: [step[1]] } : []
  })
}

export function outcomeOf(seen: string, failed: boolean): Outcome {
  return failed
    ? { type: 'failed', kind: 'contract', reason: 'FAILED', message: '', data: seen }
    : { type: 'returned', results: [seen] }
}
