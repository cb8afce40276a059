import type { Hex } from '@psephos/core'
import type { Context } from '../context.js'

/** A replica's room beyond this is kept for callers that have used less than their share. */
export const NEARLY_FULL = 7 / 8

/** What the members of another shard share evenly, as a part of what one of this shard may bring. */
const OTHER_SHARD_PART = 1 / 4

/** The attempts above the seal that one party has brought to a replica, and the text that they hold. */
export class Usage {
  attempts = 0
  length = 0

  constructor(private readonly partOf?: Usage) {}

  add(attempts: number, length: number): void {
    this.attempts += attempts
    this.length += length
    this.partOf?.add(attempts, length)
  }
}

/**
 * Divides a replica's memory (docs/limits.md). What callers send it has room of its own, so nothing that reaches it by
 * another route, such as a member's word or a certificate, can crowd them out.
 */
export class Room {
  /** What was admitted from its driver. */
  readonly callers = new Usage()
  /** What this replica finished by itself, which the other replicas' room bounds. */
  readonly own = new Usage()
  /** What clients have shown a decision on, and was not admitted here. */
  readonly #relayed = new Usage()
  readonly #ofMember = new Map<Hex, Usage>()
  readonly #reserves = new Map<string, Usage>()

  constructor(private readonly needs: Context) {}

  /** From 0 to 1. */
  get fullness(): number {
    return this.#fullnessOf(this.callers)
  }

  /** For a caller of this member. One member's callers get only a part of the reserve, however many they are. */
  forCaller(member: string | undefined): Usage | undefined {
    if (this.fullness <= NEARLY_FULL) return this.callers
    if (member === undefined || this.fullness >= 1) return undefined
    const usage = usageIn(this.#reserves, member, this.callers)
    return this.#fullnessOf(usage) < (1 - NEARLY_FULL) / this.needs.peers.committee.quorums.oneCorrect
      ? usage
      : undefined
  }

  /** What a member forwards is under no quota, so f of them may bring half as much as callers. Closing answers the rest. */
  forForwarded(member: Hex): Usage | undefined {
    const usage = usageIn(this.#ofMember, member)
    return this.fullness < 1 / 2 && this.#fullnessOf(usage) < this.#memberPart / 2 ? usage : undefined
  }

  /** For an attempt that is known only from this sender's message. There must be enough to finish any window. */
  forSender(key: Hex | undefined): Usage | undefined {
    const { capacity, peers } = this.needs
    if (key === this.needs.peers.key) return this.own
    const isMember = peers.committee.memberOf(key) !== undefined
    const seat = isMember ? undefined : peers.seatOf(key)
    const part = seat ? OTHER_SHARD_PART / seat.among : 1
    const usage = isMember || seat ? usageIn(this.#ofMember, seat?.name ?? key!) : this.#relayed
    const fits = usage.attempts < 2 * part * capacity.unsealedAttempts
    return fits && usage.length < this.#memberPart * part * capacity.unsealedLength ? usage : undefined
  }

  get #memberPart(): number {
    return 1 / this.needs.peers.committee.quorums.budgetShares
  }

  #fullnessOf({ attempts, length }: Usage): number {
    const { unsealedAttempts, unsealedLength } = this.needs.capacity
    return Math.max(attempts / unsealedAttempts, length / unsealedLength)
  }
}

function usageIn(usages: Map<string, Usage>, name: string, partOf?: Usage): Usage {
  return usages.get(name) ?? usages.set(name, new Usage(partOf)).get(name)!
}
