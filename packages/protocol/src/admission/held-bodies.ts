import {
  attemptIdOf,
  argumentsLength,
  callsLength,
  hashTransactionIds,
  isByCaller,
  LIMITS,
  Malformed,
  Recent,
  signedIntentLength,
  timeOf,
  transactionIdsOf,
  type Attempt,
  type Hash,
  type Hex,
} from '@psephos/core'
import type { Context } from '../context.js'
import type { Principal } from '../execution/executor.js'
import type { Link } from '../host.js'
import type { ReplicaTime } from '../time/replica-time.js'
import { decodeBody, hashBody, type Body } from '../wire/body.js'
import { RETRY_AFTER_MS, type MessageOf, type Refusal } from '../wire/messages.js'
import { BodyStore, type HeldBody } from './body-store.js'
import type { FloodBudgets } from './floods.js'
import type { Gate } from './gate.js'
import { Uploads } from './uploads.js'

const HELD_FOR_US = 60_000_000
/** What an intent counts for besides its calls. */
const INTENT_LENGTH = 2000
/** The calls of a stamp with several intents, whose ids must be worked out again each time that it comes. */
const SEVERAL_LENGTH = 256 * 1024
const REMEMBERED_SEARCHES = 4096
const SEEKERS = 4
/** How often one member may fetch one body. */
const SERVINGS = 2

interface Needs extends Context {
  time: Pick<ReplicaTime, 'nowUs'>
  gate: Pick<Gate, 'payerOf'>
  floods: Pick<FloodBudgets, 'excuse'>
}

type Fault = readonly [why: Refusal, detail: string]

const STARTING: Fault = ['not-ready', 'this node is starting']

/** Takes bodies from drivers and members, and makes attempts of them (docs/protocol.md, "Bodies ahead"). */
export class HeldBodies {
  readonly store = new BodyStore()
  readonly uploads = new Uploads()
  /** Who waits to hear that a body has been fetched. */
  readonly #seekers = new Recent<Hash, readonly Link[]>(REMEMBERED_SEARCHES)

  constructor(private readonly needs: Needs) {}

  addPiece(link: Link, piece: MessageOf<'piece'>): void {
    const { peers, clock } = this.needs
    const { body: name } = piece
    if (this.store.get(name)) return peers.send(link, { type: 'holding', body: name })
    const text = this.uploads.add(link, piece, clock.monotonicUs())
    if (text.length < piece.length) return peers.send(link, { type: 'uploaded', body: name, length: text.length })
    this.uploads.end(link)
    try {
      this.#tell([link], name, this.#add(link, name, decodeBody(text)))
    } catch (error) {
      if (!(error instanceof Malformed)) throw error
      peers.refuse(link, name, 'malformed', error.message)
    }
  }

  seek(link: Link, { body: name, holder }: MessageOf<'seekBody'>): void {
    const { peers, time } = this.needs
    if (this.store.get(name)) return peers.send(link, { type: 'holding', body: name })
    // It could not keep what it fetched, and each holder serves it only so often.
    if (time.nowUs() === undefined) return this.#tell([link], name, STARTING)
    if (holder === peers.key || !peers.committee.memberOf(holder)) return
    const others = this.#seekers.get(name)?.filter((other) => other !== link) ?? []
    this.#seekers.set(name, [...others.slice(1 - SEEKERS), link])
    peers.sendTo(holder, { type: 'fetchBody', body: name })
  }

  /** To a member, which fetches at a caller's word and so must not be made to pay. */
  serve(link: Link, name: Hash): void {
    const held = this.store.get(name)
    const servings = held?.served.get(link.remoteKey!) ?? 0
    if (!held || servings >= SERVINGS) return
    held.served.set(link.remoteKey!, servings + 1)
    this.needs.floods.excuse()
    this.needs.peers.send(link, { type: 'body', body: held.body })
  }

  /** From a member. It is checked as if it came from its driver. */
  receive(body: Body): void {
    const name = body.byDriver.statement.body
    const seekers = this.#seekers.get(name)
    if (!seekers || this.store.get(name)) return
    const fault = this.#add(seekers[0]!, name, body)
    // That may be the member's forgery. Told of it by the others, the driver would give up a sound body.
    if (fault?.[0] !== 'signature' && fault?.[0] !== 'too-large') this.#tell(seekers, name, fault)
  }

  /** The attempt that a stamp stands for, which has yet to be admitted. Without one, the sender has been told why. */
  attemptOf(link: Link, { parts, epoch, byDriver }: MessageOf<'stamp'>): Attempt | undefined {
    const { peers, verifier } = this.needs
    const { attempt: id } = byDriver.statement
    const refuse = (why: Refusal, detail: string): undefined => void peers.refuse(link, id, why, detail)
    const bodies = parts.map(([name]) => this.store.get(name))
    if (!bodies.every((held) => held !== undefined)) return refuse('no-body', 'this node does not hold its calls')
    const count = parts.reduce((sum, [, , count]) => sum + count, 0)
    const isWithin = parts.every(([, from, count], at) => count > 0 && from + count <= bodies[at]!.ids.length)
    if (count === 0 || count > LIMITS.bundleSize || !isWithin) return refuse('malformed', 'no such intents')
    const pick = <T>(of: (held: HeldBody) => readonly T[]): readonly T[] =>
      parts.length === 1 && count === bodies[0]!.ids.length
        ? of(bodies[0]!)
        : parts.flatMap(([, from, count], at) => of(bodies[at]!).slice(from, from + count))
    const intents = pick(({ body }) => body.intents)
    if (isTooLarge(intents)) return refuse('too-large', 'too many characters of calls')
    const timeUs = timeOf(id)
    const isOwn = bodies.every(({ body }) => body.byDriver.signature.signer === byDriver.signature.signer)
    if (
      !isOwn ||
      id !== attemptIdOf(hashTransactionIds(pick(({ ids }) => ids)), epoch, timeUs) ||
      !verifier.isValid(byDriver)
    )
      return refuse('signature', 'not signed by its driver, for this network')
    for (const held of bodies) held.isUsed = true
    return { intents, epoch, timeUs, byDriver }
  }

  tick(): void {
    const nowUs = this.needs.clock.monotonicUs()
    this.store.expire(nowUs)
    this.uploads.expire(nowUs)
  }

  #tell(askers: readonly Link[], name: Hash, fault: Fault | undefined): void {
    const { peers } = this.needs
    for (const link of askers) {
      if (fault) peers.refuse(link, name, ...fault, RETRY_AFTER_MS)
      else peers.send(link, { type: 'holding', body: name })
    }
  }

  #add(asker: Link, name: Hash, body: Body): Fault | undefined {
    const { time, clock, gate, floods, verifier } = this.needs
    const { intents } = body
    const timeUs = time.nowUs()
    if (timeUs === undefined) return STARTING
    if (isTooLarge(intents)) return ['too-large', 'too many characters of calls']
    const ids = transactionIdsOf(verifier.network, body)
    if (!this.#isSigned(name, body, ids)) return ['signature', 'not signed by its driver and its callers']
    const leftUs = Math.max(...intents.map(({ intent }) => intent.deadlineUs)) - timeUs
    if (leftUs <= 0) return ['stale', 'its deadline has passed']

    const lengths = intents.map(signedIntentLength)
    const callers = intents.map(({ intent }, index) => gate.payerOf(asker, intent.caller, lengths[index]!))
    // A driver answers for the keys that it bundles, and one that is not enrolled must not hold its neighbours back.
    const sponsor = callers.find((caller) => caller !== undefined)
    if (!sponsor) return ['rate', 'no enrolled key has signed it']
    const payers = new Map<string, [Principal, number]>()
    callers.forEach((caller = sponsor, index) =>
      payers.set(caller.id, [caller, (payers.get(caller.id)?.[1] ?? 0) + INTENT_LENGTH + lengths[index]!]),
    )
    const untilUs = clock.monotonicUs() + Math.min(leftUs, HELD_FOR_US)
    floods.excuse(lengths.reduce((sum, length) => sum + length))
    const held = { name, body, ids, payers: [...payers.values()], untilUs, isUsed: false, served: new Map() }
    return this.store.add(held) ? undefined : ['overloaded', "its caller's share of bodies is full"]
  }

  #isSigned(name: Hash, { intents, byDriver }: Body, ids: readonly Hex[]): boolean {
    const { verifier, time } = this.needs
    const isAsked = ({ byCaller }: Body['intents'][number], index: number): boolean => {
      // A grant may begin between now and the stamp.
      const fromUs = byCaller?.statement.type === 'grant' ? byCaller.statement.fromUs : 0
      return isByCaller({ intents, timeUs: Math.max(time.nowUs()!, fromUs) }, index, verifier)
    }
    return (
      byDriver.statement.body === name &&
      name === hashBody(intents, ids) &&
      intents.every(({ intent }) => intent.driver === byDriver.signature.signer) &&
      verifier.isValid(byDriver) &&
      intents.every(isAsked)
    )
  }
}

function isTooLarge(intents: Body['intents']): boolean {
  // A spanning intent always travels inside its attempt.
  if (intents.some(({ intent }) => intent.parts)) return true
  if (intents.length === 1) return argumentsLength(intents[0]!.intent.calls) > LIMITS.argumentsLength
  return intents.reduce((sum, { intent }) => sum + callsLength(intent.calls), 0) > SEVERAL_LENGTH
}
