/** What the words "Verified in this browser" cover, or why there is nothing to verify. */
import type { TransactionDetail } from '@psephos/node/explorer-api'
import { isShortOfVotes, type Proven } from '../../trust/checks.js'
import { counted, whole } from '../../widgets/text.js'

function signersOf({ ballot }: Proven): string {
  return counted(ballot.votes.filter(({ signed }) => signed).length, 'member')
}

export function claimOfCommit(proven: Proven, shown: 'outcome' | 'effects'): string {
  const signed = `${signersOf(proven)} signed the certificate for these calls and their ${shown}`
  return isShortOfVotes(proven) ? `${signed}, but it does not show who approved` : signed
}

function claimOfOthers({ others = [] }: Proven): string {
  return others.length > 0 ? ` The signatures shown of ${counted(others.length, 'other shard')} hold too.` : ''
}

function claimOfNode({ state, attempts }: TransactionDetail): string {
  const isOpen = state === 'pending' || state === 'applicable'
  const sequel = isOpen
    ? 'This page follows it.'
    : 'Nothing commits after its deadline, and the ledger is sealed past that time without it.'
  if (attempts.at(-1)!.ballot?.digest)
    return `This node has a commit certificate, and is fetching its effects. ${sequel}`
  if (attempts.some(({ ballot }) => ballot))
    return `The votes shown are on a bundle that it was in, and are not checked here. ${sequel}`
  return isOpen ? `It has no certificate yet. ${sequel}` : sequel
}

export function claimOf(detail: TransactionDetail, proven: Proven | undefined): string {
  const { commit, height, isFromPeers } = detail
  if (!proven) return claimOfNode(detail)
  if (!commit) {
    const origin = isFromPeers ? ' This node missed it, and has asked its peers.' : ''
    const signed = proven.ballot.isByHome
      ? 'The members of its home shard signed the certificate that aborted an attempt'
      : `${signersOf(proven)} signed the certificate that aborted the attempt whose votes are shown`
    return `${signed}.${origin} That no other attempt has committed is reported by this node.`
  }
  const signed = claimOfCommit(proven, commit.state ? 'effects' : 'outcome')
  return height === undefined
    ? `${signed}. It is final, and awaits its block.${claimOfOthers(proven)}`
    : `${signed}, and its Merkle path leads to the seal of block ${whole(height)}.${claimOfOthers(proven)}`
}
