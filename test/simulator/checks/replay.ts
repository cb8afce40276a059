import { decode, hashHeader, hashIntent, outcomeCodec, type Hex, type Membership } from '@psephos/core'
import type { Cluster } from '../cluster.js'
import { epochsOf } from '../inspect.js'
import { beginJobCall, concernsJobs } from '../jobs/program.js'
import { isAddressedTo, MEMBERS_KEY, stepsOf } from '../workload/program.js'
import { checkAuthority, checkCaps } from './bundles.js'
import { entriesOf, type Block, type Entry } from './chain.js'
import type { QueryRecord } from './history.js'
import { Model, satisfies } from './model.js'
import { thresholdsOf } from './thresholds.js'
import { Violation, type Check } from './violation.js'

export interface Replayed {
  model: Model
  /** By transaction id. */
  transactions: Map<Hex, Entry>
  /** By epoch. */
  committees: Membership[]
}

export function expectSame(check: Check, what: string, actual: unknown, expected: unknown): void {
  const [found, wanted] = [JSON.stringify(actual), JSON.stringify(expected)]
  if (found !== wanted) throw new Violation(check, `${what} is ${found}, but should be ${wanted}`)
}

/** Runs the chain's transactions one at a time, with each answered query in its place among them. */
export function replay(cluster: Cluster, blocks: readonly Block[]): Replayed {
  const model = new Model(cluster.genesisState)
  const replayed: Replayed = { model, transactions: new Map(), committees: [cluster.genesis] }
  const timeOfQuery = ({ result }: QueryRecord) => (result?.type === 'answered' ? result.timeUs : Infinity)
  const queries = cluster.history.queries.filter((query) => timeOfQuery(query) < Infinity)
  queries.sort((a, b) => timeOfQuery(a) - timeOfQuery(b))
  const usedKeys = new Set<string>()
  let previous = { head: cluster.id, throughUs: 0, attempt: '' }

  for (const { header, bundles } of blocks) {
    const transactions = entriesOf(bundles)
    const name = `block ${header.height}`
    const epoch = replayed.committees.length - 1
    expectSame('one-chain', `the link of ${name}`, [header.previous, header.epoch], [previous.head, epoch])
    expectSame('one-chain', `the size of ${name}`, transactions.length, header.size)
    for (const bundle of bundles) checkCaps(cluster, bundle)
    for (const transaction of transactions) {
      const { attempt, intent, index, certificate } = transaction
      const { timeUs } = attempt
      const isInPlace = (index > 0 || certificate.attempt > previous.attempt) && timeUs > previous.throughUs
      if (!isInPlace || timeUs > header.throughUs || attempt.epoch !== replayed.committees.length - 1) {
        throw new Violation('one-chain', `${certificate.attempt} of epoch ${attempt.epoch} is out of place in ${name}`)
      }
      previous.attempt = certificate.attempt
      while (queries[0] && timeOfQuery(queries[0]) < timeUs) checkQuery(model, queries.shift()!)

      const id = hashIntent(cluster.id, intent)
      for (const once of intent.idempotency ? [id, `${model.userOf(intent.caller)} ${intent.idempotency}`] : [id]) {
        if (usedKeys.has(once)) throw new Violation('acknowledged', `${once} committed twice`)
        usedKeys.add(once)
      }
      replayed.transactions.set(id, transaction)
      checkAuthority(cluster, transaction)
      if (concernsJobs(intent.calls)) applyJobCall(cluster, model, id, transaction)
      else apply(cluster, replayed, transaction)
    }
    const next = header.nextMembers && { members: header.nextMembers, faults: header.nextFaults }
    expectSame('one-chain', `the next committee in ${name}`, next, replayed.committees[epoch + 1] ?? null)
    previous = { ...previous, head: hashHeader(header), throughUs: header.throughUs }
  }
  for (const query of queries) checkQuery(model, query)
  return replayed
}

function apply(cluster: Cluster, { model, committees }: Replayed, { attempt, intent, effects, certificate }: Entry) {
  const name = certificate.attempt
  expectSame('serial-replay', `the caller of ${name}`, effects.caller, model.userOf(intent.caller))
  const steps = stepsOf(intent.calls)
  const isBarred = steps.some((step) => step[0] === 'invalid' || (step[0] === 'claim' && model.get(step[1])))
  if (isBarred) throw new Violation('rule', `${name} committed a call that every member must object to`)
  const { outcome, rule } = model.run(steps)
  expectSame('serial-replay', `the outcome of ${name}`, effects.outcome, outcome)
  if (outcome.type === 'failed') return cluster.reach('failure committed')

  // Who approved is taken from the block, and each correct member's vote must be one that it really cast.
  const { members } = committees.at(-1)!
  const cast = cluster.witness.attempts.get(`${attempt.epoch} ${name}`)?.votes
  const isFor = (vote: unknown) => (vote as { digest?: string } | undefined)?.digest === certificate.digest
  const approving = members.filter(({ key }) => cluster.faulty.has(key) || isFor(cast?.get(key)))
  const opponent = approving.find((one) => !cluster.faulty.has(one.key) && isAddressedTo(one.name, steps, 'oppose'))
  if (opponent) throw new Violation('rule', `${opponent.name} voted for ${name}, against its own policy`)
  const shown = approving.filter(({ key }) =>
    certificate.votes.some(({ signature, statement }) => signature.signer === key && isFor(statement)),
  )
  const { f, commitQuorum } = thresholdsOf(committees.at(-1)!)
  const approvers = shown.map((member) => member.name)
  if (approving.length < commitQuorum || (rule && !satisfies(approvers, rule))) {
    throw new Violation('rule', `${name} committed with votes from ${approvers}, under ${JSON.stringify(rule)}`)
  }
  if (rule) cluster.reach('strict commit')

  if (steps.some(([kind]) => kind === 'members')) {
    const value = JSON.parse(model.get(MEMBERS_KEY)!)
    const [, written, faults]: [2, [string, Hex, string[]][], [number, number]?] = value[0] === 2 ? value : [2, value]
    committees.push({
      members: written.map(([member, key, addresses]) => ({ name: member, key, addresses })),
      faults: faults && { f: faults[0], t: faults[1] },
    })
    if (thresholdsOf(committees.at(-1)!).f > f) cluster.reach('epoch change that raises f')
    cluster.reach('epoch change')
    const isNew = ([, key]: (typeof written)[number]) => !members.some((member) => member.key === key)
    if (written.some(isNew)) cluster.reach('epoch change that adds a member')
    if (written.filter((member) => !isNew(member)).length < members.length)
      cluster.reach('epoch change that removes one')
  }
}

/** Whether it should have run at all is for `checkJobs` to say. */
function applyJobCall(cluster: Cluster, model: Model, id: Hex, { attempt, intent, effects }: Entry): void {
  const committee = epochsOf(cluster.correctNodes[0]!).committeeOf(attempt.epoch)!
  const request = { ...intent, id, committee, timeMs: Math.floor(attempt.timeUs / 1000) }
  const { steps, end } = beginJobCall(request, effects.caller, model)
  const hasFailed = model.run(steps).outcome.type === 'failed'
  expectSame('serial-replay', `the outcome of ${id}`, effects.outcome, end(hasFailed))
}

function checkQuery(model: Model, { steps, caller, notBeforeUs, result }: QueryRecord): void {
  if (result?.type !== 'answered') return
  const { answer, timeUs } = result
  const name = `the query ${JSON.stringify(steps)} at ${timeUs}`
  if (timeUs < notBeforeUs) throw new Violation('serial-replay', `${name} is older than its client's own commit`)
  const seen = answer.type === 'body' ? decode(outcomeCodec, answer.body) : answer.code
  expectSame('serial-replay', name, seen, model.userOf(caller) ? model.run(steps).outcome : 'unauthorized')
}
