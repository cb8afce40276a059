import {
  decodeValue,
  eventSaltsOf,
  isStrict,
  hashEvent,
  isOverseer,
  mayGrant,
  mayReadEvent,
  MerkleTree,
  receiptOf,
  Recent,
  type Call,
  type Hex,
  type Transaction,
} from '@psephos/core'
import { Inadmissible } from '../execution/executor.js'
import { UNGRANTED } from '../wire/granted-reads.js'
import { treeOf } from '../sealing/block.js'
import type { Place } from '../storage/archive.js'
import { idempotencyMarkerKey, markerKey } from '../storage/layout.js'
import type { Reading, Service } from './reading.js'
import type { CommitEvidence, SEAL, STATUS } from '../wire/topics.js'
import { Unanswered } from './queue.js'

/** A block's tree takes a pass over all its transactions, and callers ask about recent blocks again and again. */
const trees = new Recent<string, MerkleTree>(8)

export const seal: Service<typeof SEAL> = async (reading, { throughUs }) => {
  const { archive, clock } = reading.ledger
  await reading.queue.until(clock, () => archive.sealed.throughUs >= throughUs && archive.sealed.seal.length > 0)
  return archive.sealed.seal
}

function requireOwner({ caller }: Reading, id: Hex, isOwn: boolean): void {
  if (isOwn || isOverseer(caller)) return
  throw new Inadmissible('unauthorized', `${id} is another user's: only its caller, officers and auditors may see it`)
}

/** A large rejection is kept without its calls, so no list is known to cover it. */
function requireGranted({ caller: { contracts } }: Reading, id: Hex, calls: readonly Call[] | undefined): void {
  if (!contracts || (calls && mayGrant(contracts, calls))) return
  throw new Unanswered(UNGRANTED, `the grant's list of contracts does not cover ${id}`)
}

async function buildTree(reading: Reading, height: number, chunks: number): Promise<MerkleTree> {
  const transactions: Transaction[] = []
  for (let chunk = 0; chunk < chunks; chunk++, await reading.pause()) transactions.push(...reading.chunk(height, chunk))
  return treeOf(transactions)
}

async function inclusionOf(reading: Reading, { height, index }: Place): Promise<CommitEvidence['inclusion']> {
  await reading.takeTurn()
  const { header, seal, chunkStarts } = reading.block(height)
  let tree = trees.get(header.root)
  if (!tree) trees.set(header.root, (tree = await buildTree(reading, height, chunkStarts.length)))
  return { block: { header, seal }, index, path: MerkleTree.prove([tree], [index]) }
}

function eventsOf({ caller }: Reading, transaction: Transaction): CommitEvidence['events'] {
  return eventSaltsOf(transaction).map((salt, number) => {
    const event = transaction.effects.events[number]!
    return mayReadEvent(caller, event)
      ? { type: 'shown', salt, event }
      : { type: 'withheld', hash: hashEvent(salt, event) }
  })
}

function idByKey(reading: Reading, hash: string): Hex | undefined {
  const key = idempotencyMarkerKey(reading.caller.id, hash)
  const committed = reading.ledger.state.at().get(key)
  if (committed !== undefined) return decodeValue(committed) as Hex
  const { contents, executed } = reading.ledger.attempts.writersOf(key)[0] ?? {}
  return contents?.ids[executed?.effects.findIndex(({ writes }) => writes.some(([other]) => other === key)) ?? -1]
}

export const status: Service<typeof STATUS> = async (reading, subject) => {
  const { ledger } = reading
  const { attempts, evidence, archive, state } = ledger
  const nothing = { id: null, sealedUs: archive.sealed.throughUs, deadlineUs: null, prepared: null, rejection: null }
  const id = subject.type === 'id' ? subject.id : idByKey(reading, subject.hash)
  if (id === undefined) return { type: 'uncommitted', ...nothing }

  const found = ledger.find(id)
  if (found) {
    const { transaction, place } = found
    requireOwner(reading, id, transaction.effects.caller === reading.caller.id)
    requireGranted(reading, id, transaction.intent.calls)
    const inclusion = place ? await inclusionOf(reading, place) : null
    const events = eventsOf(reading, transaction)
    return { type: 'committed', evidence: { receipt: receiptOf(transaction), events, inclusion } }
  }
  const place = archive.placeOf(id)
  if (place && place.height > archive.prunedHeight) reading.missing(place.height)
  if (place) throw new Unanswered('pruned', `${id} is in block ${place.height}, which has been pruned`)

  const [record] = attempts.writersOf(markerKey(id))
  const rejection = evidence.rejectionOf(id)
  const index = record?.contents!.ids.indexOf(id) ?? 0
  const intent = record?.contents!.attempt.intents[index]!.intent ?? rejection
  if (!intent) return { type: 'uncommitted', ...nothing }
  const owner = record?.executed?.effects[index]!.caller ?? state.identify(intent.caller)?.id
  requireOwner(reading, id, owner === reading.caller.id)
  requireGranted(reading, id, ('calls' in intent ? intent : intent.attempt?.intents[0]!.intent)?.calls)
  const executed = record?.executed
  return {
    type: 'uncommitted',
    ...nothing,
    id,
    deadlineUs: intent.deadlineUs,
    prepared:
      executed && !isStrict(executed.vote)
        ? { digest: executed.vote.digest, attempt: record.id, outcome: executed.effects[index]!.outcome }
        : null,
    rejection: rejection?.certificate ?? null,
    rejected: rejection?.attempt?.intents[0]!.intent,
  }
}
