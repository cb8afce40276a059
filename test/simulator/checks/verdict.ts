import { hashHeader } from '@psephos/core'
import { type CommitEvidence } from '@psephos/protocol'
import { KEYS } from '@psephos/protocol/rows'
import type { Cluster } from '../cluster.js'
import { countersOf } from '../inspect.js'
import { checkAuditors } from './auditors.js'
import { checkRefusals } from './bundles.js'
import { ABORTED, certifiable, checkLocks } from './certificates.js'
import { checkIsolation } from './isolation.js'
import { checkAlone, checkSalts } from './neighbours.js'
import { checkReads } from './reads.js'
import { expectSame, replay, type Replayed } from './replay.js'
import { checkServices } from './services.js'
import { thresholdsOf } from './thresholds.js'
import { Violation } from './violation.js'

const STATE_PREFIX = KEYS.state('')

/** Waits until every correct replica has sealed all that could ever commit, then judges the whole run. */
export function settleAndJudge(cluster: Cluster, withinMs: number): void {
  cluster.demand(withinMs, () => unsettledIn(cluster))
  judge(cluster)
}

/** What has yet to happen before a run can be judged. */
export function unsettledIn(cluster: Cluster): string | undefined {
  const { witness, chain } = cluster
  if (cluster.users.some(({ pending }) => pending > 0)) return 'a call has not ended'
  let lastUs = 0
  for (const { attempt, votes } of witness.attempts.values()) {
    if ([...votes.values()].some(({ type }) => type === 'commit')) lastUs = Math.max(lastUs, timeIn(attempt))
  }
  for (const { host, replica, drive } of cluster.correctNodes) {
    const { sealedUs, height, conditions } = replica!.status()
    const isStored = chain.headers.length === 0 || drive.rows.has(KEYS.block(chain.headers.length))
    if (sealedUs < lastUs || !isStored) return `${host.name} is sealed through ${sealedUs}, and not ${lastUs}`
    if (height > chain.headers.length) return `${host.name} has not stored its last block`
    if (conditions.includes('LOST_STATE')) return `${host.name} has not recovered from lost state`
  }
  return undefined
}

export function judge(cluster: Cluster): void {
  const { chain, history } = cluster
  checkRefusals(cluster)
  const blocks = chain.readFrom(cluster.random.pick(cluster.correctNodes).drive.rows)
  const replayed = replay(cluster, blocks)
  checkCertificates(cluster, replayed)
  checkSeals(cluster, replayed)
  checkState(cluster, replayed)
  checkReads(cluster, replayed)
  checkIsolation(cluster, blocks, replayed)
  checkServices(cluster, blocks, replayed)
  const proofs = history.services.flatMap(({ answer }) => (answer as { evidence?: CommitEvidence })?.evidence ?? [])
  if (proofs.length > 0) checkAuditors(cluster, proofs.at(-1)!)
  for (const { id, result } of history.transactions) {
    if (!result || result.type === 'unknown') continue
    const isOwn = result.type === 'committed' && result.id === id
    if (!isOwn && replayed.transactions.has(id!)) {
      throw new Violation('refused', `${id} is on the ledger, but its caller was told otherwise: ${result.type}`)
    }
    if (result.type !== 'committed' && result.type !== 'mismatch') continue
    const sealed = replayed.transactions.get(result.id)
    if (!sealed) throw new Violation('acknowledged', `${result.id} was acknowledged, but is not on the ledger`)
    if (result.type === 'mismatch') continue
    if (!isOwn) cluster.reach('told of an earlier commit')
    const { certificate, opening } = result.receipt
    expectSame('acknowledged', `the acknowledged attempt of ${id}`, certificate.attempt, sealed.certificate.attempt)
    expectSame('serial-replay', `what the caller of ${id} was told`, opening.outcome, sealed.effects.outcome)
  }
  for (const record of history.transactions) checkAlone(cluster, replayed, record)
  checkSalts(cluster, replayed)
}

function timeIn(attempt: string): number {
  return Number(attempt.slice(0, 16))
}

/** At most one decision can ever be certified, and it is the ledger's. */
function checkCertificates(cluster: Cluster, { transactions, committees }: Replayed): void {
  const sealed = new Map(
    [...transactions.values()].map((one) => [`${one.attempt.epoch} ${one.certificate.attempt}`, one]),
  )
  for (const [subject, testimony] of cluster.witness.attempts) {
    const decisions = [...certifiable(testimony, committees[testimony.epoch]!, cluster.faulty)]
    const onLedger = sealed.get(subject)?.certificate.digest ?? ABORTED
    if (decisions.some((decision) => decision !== onLedger)) {
      const found = `can be certified as ${decisions.join(' and as ')}, and the ledger says ${onLedger}`
      throw new Violation('both-certificates', `${testimony.attempt} ${found}`)
    }
    const committee = committees[testimony.epoch]!
    checkLocks(testimony, committee, cluster.faulty)
    const lastView = Math.max(0, ...testimony.logged.keys())
    const paths = thresholdsOf(committee).hasLocks
      ? ['lock after view 0', 'lock from a leader', 'lock from a later leader']
      : ['fallback decided', 'fallback decided after view 1']
    for (const path of paths.slice(0, lastView)) cluster.reach(path)
  }
  if (committees.some((committee) => thresholdsOf(committee).hasFastPath)) return
  for (const node of cluster.correctNodes) {
    const { conditionalVotes, assured } = countersOf(node)!
    if (conditionalVotes + assured > 0)
      throw new Violation('lock', `${node.host.name} has counted on a commit that no fast path assures`)
  }
}

/** No correct replica ever vouched for anything but this chain. */
function checkSeals(cluster: Cluster, { transactions }: Replayed): void {
  const { headers } = cluster.chain
  const heads = [cluster.id, ...headers.map(hashHeader)]
  for (const { signer, seal } of cluster.witness.seals) {
    const { height, head, throughUs } = seal
    if (head !== heads[height] || throughUs >= (headers[height]?.throughUs ?? Infinity)) {
      throw new Violation(
        'one-chain',
        `${cluster.nameOf(signer)} signed ${JSON.stringify(seal)}, which the chain belies`,
      )
    }
  }
  for (const { id, throughUs } of cluster.witness.absences) {
    if ((transactions.get(id)?.attempt.timeUs ?? Infinity) <= throughUs) {
      throw new Violation('refused', `${id} was declared absent through ${throughUs}, but is on the ledger`)
    }
  }
}

function checkState(cluster: Cluster, { model }: Replayed): void {
  const expected = [...model.rows].filter(([key]) => !key.startsWith('!')).sort()
  for (const { host, drive } of cluster.correctNodes) {
    const held: string[][] = []
    for (const [key, stored] of drive.rows) {
      if (!key.startsWith(STATE_PREFIX) || key[STATE_PREFIX.length] === '!') continue
      held.push([key.slice(STATE_PREFIX.length), stored.slice(stored.indexOf(' ') + 1)])
    }
    expectSame('serial-replay', `the state on ${host.name}'s disk`, held.sort(), expected)
  }
}
