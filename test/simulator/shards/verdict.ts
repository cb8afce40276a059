import { epochIn, hashIntent, isHome, isSpanning, shardsOf, type Hex } from '@psephos/core'
import { shardsIn } from '@psephos/protocol/shards'
import { entriesOf, type Entry } from '../checks/chain.js'
import { Model } from '../checks/model.js'
import { expectSame } from '../checks/replay.js'
import { judge, unsettledIn } from '../checks/verdict.js'
import { Violation } from '../checks/violation.js'
import type { Cluster } from '../cluster.js'
import { runSteps, stepsOf } from '../workload/program.js'
import type { SpanningRecord } from './application.js'
import { PROGRESS_MS, type Consortium } from './consortium.js'
import { checkDisks, checkSalted } from './secrecy.js'

/** Each sound shard's transactions by id, in the order of its chain. */
type Ledgers = ReadonlyMap<Cluster, ReadonlyMap<Hex, Entry>>

/** Waits until every shard has sealed all that could ever commit, then judges them together, and each by itself. */
export function settleAndJudgeAll(consortium: Consortium): void {
  const { sound, first } = consortium
  first.demand(PROGRESS_MS, () => sound.reduce<string | undefined>((why, one) => why ?? unsettledIn(one), undefined))
  const ledgers = new Map(sound.map((shard) => [shard, ledgerOf(shard)]))
  for (const shard of sound) checkSignatures(shard)
  checkAtomicity(consortium, ledgers)
  checkOrder(consortium, ledgers)
  checkCauses(consortium, ledgers)
  for (const shard of sound) {
    checkDisks(shard)
    judge(shard)
  }
}

function ledgerOf(shard: Cluster): Map<Hex, Entry> {
  const bundles = shard.chain.readFrom(shard.correctNodes[0]!.drive.rows).flatMap((block) => block.bundles)
  bundles.forEach(checkSalted)
  return new Map(entriesOf(bundles).map((entry) => [hashIntent(shard.id, entry.intent), entry]))
}

/** A guest logs nothing, and no replica signs about an attempt that names another epoch of its shard. */
function checkSignatures({ id, genesis, witness }: Cluster): void {
  for (const { attempt, epoch, logged, prepared, unlocked } of witness.attempts.values()) {
    if (!isSpanning(attempt)) continue
    if (epochIn(attempt, id) !== epoch)
      throw new Violation('span', `shard ${genesis.name} signed about ${attempt} in epoch ${epoch}`)
    if (!isHome(attempt, id) && logged.size + prepared.size + unlocked.size > 0)
      throw new Violation('span', `shard ${genesis.name} logged ${attempt}, of which it is a guest`)
  }
}

/** If one part commits then all do, and return, and each was shown the others as they are. */
function checkAtomicity({ shards, fallen }: Consortium, ledgers: Ledgers): void {
  for (const [shard, ledger] of ledgers) {
    for (const [id, { intent, effects, certificate, attempt }] of ledger) {
      if (!intent.parts) continue
      const fail = (why: string): never => {
        throw new Violation(
          'atomicity',
          `${id} committed in shard ${shard.genesis.name} as ${certificate.attempt}, ${why}`,
        )
      }
      if (effects.outcome.type !== 'returned') fail('and failed there')
      shardsOf(shard.id, intent).forEach((network, at) => {
        const other = shards.find((one) => one.id === network)!
        if (other === shard || other === fallen) return
        const theirs = ledgers.get(other)?.get(id)?.intent ?? fail(`and not in ${other?.genesis.name ?? network}`)
        const [seen, own] = [intent.parts![at]!, theirs.parts![at]!]
        const shown = seen.type === 'shown' ? seen.calls : null
        const disclosed = own.type === 'own' && own.isDisclosed ? theirs.calls : null
        expectSame('atomicity', `what shard ${shard.genesis.name} saw of part ${at} of ${id}`, shown, disclosed)
      })
      shard.reach(`commit in ${intent.parts.length} shards`)
      if (attempt.intents.length > 1) shard.reach('spanning bundle committed')
      if (effects.rule) shard.reach('spanning commit under a rule')
      if (attempt.epoch > 0) shard.reach('spanning commit after an epoch change')
      if (certificate.foreign?.word[0]?.statement.type === 'ended') shard.reach("commit on home's word after its seal")
    }
  }
}

/**
 * Runs all the chains as one: always the earliest transaction that is next in every shard that it has a part in. Each
 * snapshot must then be the state of all its shards between two of them.
 */
function checkOrder({ snapshots }: Consortium, ledgers: Ledgers): void {
  const shards = [...ledgers].map(([shard, ledger]) => ({
    shard,
    ledger,
    queue: [...ledger.keys()],
    model: new Model(shard.genesisState),
  }))
  const waiting = snapshots.filter(({ timeUs }) => timeUs !== undefined).sort((a, b) => a.timeUs! - b.timeUs!)
  for (;;) {
    const [next] = shards
      .flatMap(({ ledger, queue: [id] }) => (id ? { id, entry: ledger.get(id)! } : []))
      .sort((a, b) => a.entry.attempt.timeUs - b.entry.attempt.timeUs)
      .filter(({ id }) => shards.every(({ ledger, queue }) => queue[0] === id || !ledger.has(id)))
    while (waiting[0] && waiting[0].timeUs! < (next?.entry.attempt.timeUs ?? Infinity)) {
      const { timeUs, reads } = waiting.shift()!
      for (const { shard, step, seen } of reads) {
        const { model } = shards.find((one) => one.shard === shard)!
        const what = `shard ${shard.genesis.name} in the snapshot of ${timeUs}`
        expectSame('one-order', what, seen, runSteps([step], model).seen)
      }
    }
    if (!next) break
    for (const { shard, ledger, queue, model } of shards) {
      if (queue[0] !== next.id) continue
      const entry = ledger.get(queue.shift()!)!
      const placeOf = ({ certificate, attempt, index }: Entry) => [certificate.attempt, attempt.timeUs, index]
      expectSame('one-order', `the place of ${next.id} in ${shard.genesis.name}`, placeOf(entry), placeOf(next.entry))
      checkAllowed(shard, model, entry)
      model.run(stepsOf(entry.intent.calls))
    }
  }
  const stuck = shards.flatMap(({ queue }) => queue[0] ?? [])
  if (stuck.length > 0) throw new Violation('one-order', `the shards order ${stuck.join(' and ')} differently`)
}

/** By the links as they stood at its place in the order. */
function checkAllowed(shard: Cluster, model: Model, { intent, certificate }: Entry): void {
  if (!intent.parts) return
  const fail = (why: string): never => {
    throw new Violation('span', `shard ${shard.genesis.name} committed ${certificate.attempt}, ${why}`)
  }
  if (intent.calls.some(({ contract }) => contract.startsWith('_'))) fail('which calls a built-in contract')
  shardsOf(shard.id, intent).forEach((network, at) => {
    if (network === shard.id) return
    const link = shardsIn(model).links.find((one) => one.network === network)
    if (!link?.isLinked) fail(`while it was not linked to ${network}`)
    if (at === 0 && !link!.mayBeHome) fail(`though ${link!.name} may not be its home`)
  })
}

/** The causes that only a spanning call can be told of. */
function checkCauses({ transactions, fallen }: Consortium, ledgers: Ledgers): void {
  for (const { id, parts, result } of transactions) {
    if (parts.some(({ shard }) => shard === fallen)) continue
    if (result?.type === 'failed' && !parts[result.part]!.steps.some(([kind]) => kind === 'fail'))
      throw new Violation('alone', `${id} was told that part ${result.part} failed, which it does not`)
    if (result?.type === 'mismatch' && !parts.some(({ shard }) => ledgers.get(shard)!.has(result.id)))
      throw new Violation('acknowledged', `${id} was told that ${result.id} has its key, which is on no ledger`)
  }
}

/** Runs until they have ended, and each must have committed. */
export function demandCommits(cluster: Cluster, calls: readonly Pick<SpanningRecord, 'id' | 'result'>[]): void {
  cluster.demand(2 * PROGRESS_MS, () => (calls.every(({ result }) => result) ? undefined : 'a call has not ended'))
  const failed = calls.find(({ result }) => result!.type !== 'committed')
  if (failed) throw new Violation('progress', `${failed.id} ended as ${JSON.stringify(failed.result).slice(0, 300)}`)
}
