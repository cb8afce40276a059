import { checkSeal, keyOf, type Epochs, type Hex, type Seal } from '@psephos/core'
import { FEED, HISTORY, SEAL, SIMULATE, SNAPSHOT, STATUS, type CommitEvidence } from '@psephos/protocol'
import { checkEvidence } from '../../../packages/sdk/src/receipts/proof.js'
import type { User } from '../actors/user.js'
import type { ServiceRecord } from '../checks/history.js'
import type { Cluster } from '../cluster.js'
import { callOf } from './program.js'

export const INQUIRIES = ['simulate', 'snapshot', 'history', 'changes', 'events', 'proof'] as const

/** Asks a read service, and believes as many members as the SDK does. */
export function inquire(cluster: Cluster, user: User, kind: (typeof INQUIRIES)[number], timeoutMs: number) {
  const { generator, jitter, chain } = cluster
  const until = jitter.pick([chain.headers.length, chain.headers.length, jitter.between(0, chain.headers.length)])
  const some = { timeoutMs, agreement: 'oneCorrect' } as const
  const most = { timeoutMs, agreement: 'commit' } as const
  const row = generator.someRow()
  const feed = { from: { height: 1, index: 0 }, until, contract: 'sim' }
  switch (kind) {
    case 'simulate':
      return user.ask(SIMULATE, [callOf([['mix', row, 1]])], most)
    case 'snapshot':
      return user.ask(SNAPSHOT, { height: until, call: callOf(generator.query()) }, some)
    case 'history':
      return user.ask(HISTORY, { stateKey: row, from: { height: 0, index: 0 }, until }, some)
    case 'changes':
      return user.ask(FEED, { ...feed, kind, name: 'rows' }, some)
    case 'events':
      return user.ask(FEED, { ...feed, kind, name: null }, some)
    case 'proof': {
      const id = lastCommitOf(cluster, user)
      const holds = (evidence: CommitEvidence, epochs: Epochs) => checkEvidence(evidence, epochs) === id
      if (!id) return undefined
      return user.ask(
        STATUS,
        { type: 'id', id },
        { ...most, accept: (one, epochs) => 'evidence' in one && holds(one.evidence, epochs) },
      )
    }
  }
}

/** A long poll, which any one member can end by showing the seal. */
export function awaitSeal(user: User, throughUs: number, timeoutMs: number): ServiceRecord {
  const accept = (seal: Seal, epochs: Epochs) => {
    const committee = epochs.committeeOf(seal[0]?.signature.epoch ?? 0)
    return committee !== undefined && (checkSeal(seal, committee, epochs.verifier)?.throughUs ?? 0) >= throughUs
  }
  return user.ask(SEAL, { throughUs }, { timeoutMs, agreement: 'one', accept })
}

function lastCommitOf({ history, callers }: Cluster, { name }: User): Hex | undefined {
  const key = keyOf(callers[name]!)
  const results = history.transactions.flatMap(({ result }) => (result?.type === 'committed' ? result : []))
  return results.findLast(({ receipt }) => receipt.intent.caller === key)?.id
}
