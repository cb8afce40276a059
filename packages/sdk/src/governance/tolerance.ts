/** What a committee survives, in the words that the commands and the explorer both use. */
import { faultsOf, quorumsOf, type Faults } from '@psephos/core'

function survives(n: number, { f, t }: Faults): string {
  const members = n === 1 ? '1 member survives' : `${n} members survive`
  if (t === 0) return `${members} no fault: one node that stops halts the network.`
  if (f === 0) return `${members} ${t} that is down, and none that lies.`
  return `${members} ${f} that ${f === 1 ? 'is down or lies' : 'are down or lie'}.`
}

function roundTrips(n: number, faults: Faults): string {
  const { hasFastPath, canSpareOne } = quorumsOf(n, faults)
  if (!hasFastPath) return 'A commit takes two round trips, with or without a member down.'
  return `A commit takes one round trip${canSpareOne ? ', or two with a member down' : ''}.`
}

export function describeTolerance(n: number, faults: Faults): string {
  return `${survives(n, faults)} ${roundTrips(n, faults)}`
}

/** For a network that halts with one node down, and need not: as one of 0.1.0 does until its members vote. */
export function suggestFaults(n: number, { t }: Faults): string | undefined {
  const usual = faultsOf(n)
  if (t >= usual.t) return undefined
  return `The members can vote to change that, with "psephos network faults ${usual.f}". Then ${describeTolerance(n, usual)}`
}
