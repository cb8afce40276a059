/** Checks of the members and addresses that a call names. */
import { t } from 'psephos/contract'
import { refuse, system, type CommitteeMember } from '@psephos/contract/system'

const ADDRESS = /^\/(ip4|ip6|dns|dns4|dns6)\/[\w.:-]+\/tcp\/\d{1,5}$/

export const addresses = t.array(t.string({ max: 300 }), { min: 1, max: 8 })

export function checkAddresses(given: readonly string[]): void {
  const address = given.find((candidate) => !ADDRESS.test(candidate))
  if (address === undefined) return
  refuse('INVALID_ADDRESS', `${address} is not an address such as /dns4/ledger.example.com/tcp/7400`, { address })
}

export function membersWith(member: string): CommitteeMember[] {
  const { members } = system('committee')
  if (members.some(({ name }) => name === member)) return members
  const known = members.map(({ name }) => name).join(', ')
  return refuse('UNKNOWN_MEMBER', `no member is named ${member}; the members are: ${known}`, { member })
}
