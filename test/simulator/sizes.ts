import { encode, faultsOf, membershipCodec, mostLiars, type Faults, type Membership } from '@psephos/core'
import type { Step } from './workload/program.js'
import { PLOTS, type Random } from './world/random.js'

/** A seed's number says what its first committee is drawn from. Each kind begins after its offset. */
export const SIZES = {
  /** 6, 7 or 11 members, in epochs that state no faults. */
  large: 0,
  /** 1, 2, or 6 to 10 members, with any f that they may vote for. */
  voted: 300_000,
  /** 3, 4 or 5 members. */
  small: 500_000,
  /** Two to four shards, each with 1 to 7 members. */
  shards: 700_000,
}
export type Sizes = keyof typeof SIZES

export function sizesOf(seed: number): Sizes {
  return (Object.keys(SIZES) as Sizes[]).findLast((sizes) => seed % PLOTS > SIZES[sizes]) ?? 'large'
}

/** For this many members: as a rule the default, and otherwise any that they may vote for. */
export function drawFaults(random: Random, members: number, usually: number): Faults {
  return random.chance(usually) ? faultsOf(members) : faultsOf(members, random.between(0, mostLiars(members)))
}

export function drawCommittee(seed: number, random: Random): { members: number; faults?: Faults | undefined } {
  const sizes = sizesOf(seed)
  if (sizes === 'large') return { members: Number(random.weighted({ 6: 86, 7: 11, 11: 3 })) }
  if (sizes === 'voted') {
    const members = Number(random.weighted({ 1: 4, 2: 6, 6: 30, 7: 50, 8: 6, 10: 4 }))
    return {
      members,
      faults: random.chance(0.5) ? faultsOf(members, mostLiars(members)) : drawFaults(random, members, 0),
    }
  }
  const members = Number(random.weighted({ 3: 25, 4: 57, 5: 18 }))
  return { members, faults: random.chance(0.03) ? undefined : drawFaults(random, members, 0.85) }
}

export function changeTo(membership: Membership): Step[] {
  return [['members', encode(membershipCodec, membership)]]
}
