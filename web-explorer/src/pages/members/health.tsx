import type { Status } from '@psephos/node/explorer-api'
import { useRead } from '../../node/ask.js'
import { useNetwork } from '../../trust/network.js'
import { duration } from '../../widgets/time.js'

/** Idle members report every second. */
const SILENT_MS = 3000
/** A node with only these is itself fit to vote. */
const NOT_ITS_FAULT = ['NO_QUORUM', 'NOT_SEALING', 'WAITING_FOR_SHARD', 'CLOCK_SKEW', 'BACKPRESSURE', 'BLOCK_DAMAGED']

type Health = [tone: 'good' | 'warn' | 'bad' | 'plain', text: string]

/** Why this node does not hear a member, if it does not. An observer is sent no heartbeats. */
function silenceOf(status: Status, member: string): Health | undefined {
  if (member === status.member) return undefined
  const peer = status.peers?.find((one) => one.member === member)
  if (!peer?.connected) return ['bad', 'Unreachable']
  if (status.member === undefined) return undefined
  if (peer.heardMsAgo === undefined) return ['warn', 'Not heard yet']
  return peer.heardMsAgo > SILENT_MS ? ['bad', `Silent for ${duration(peer.heardMsAgo)}`] : undefined
}

/** While the ledger stands still no one is seen to vote, which says nothing against those that are up. */
function healthOf(status: Status, member: string, isStopped: boolean): Health {
  const silence = silenceOf(status, member)
  if (silence) return silence
  if (status.member === undefined) return ['good', 'Connected']
  if (member === status.member) {
    if (!status.conditions.every((condition) => NOT_ITS_FAULT.includes(condition)))
      return ['warn', 'Not voting, this node']
    return isStopped ? ['warn', 'Up, waiting for others, this node'] : ['good', 'Voting, this node']
  }
  if (isStopped) return ['warn', 'Up, waiting for others']
  const peer = status.peers!.find((one) => one.member === member)!
  const behindMs = (status.sealedUs - peer.sealedUs!) / 1000
  if (behindMs > SILENT_MS) return ['warn', `${duration(behindMs)} behind`]
  return peer.voting ? ['good', 'Voting'] : ['warn', 'Not voting']
}

/** The members as this node sees them now. Undefined while it does not answer, as its last word may no longer hold. */
export function useHealth(): { of(member: string): Health; summary: string; isStopped: boolean } | undefined {
  const { data: status, isError } = useRead('status')
  const { members, quorums } = useNetwork().epochs.current
  if (!status?.peers || isError) return undefined
  const inReach = members.filter(({ name }) => !silenceOf(status, name)).length
  const isStopped =
    inReach < quorums.live || status.conditions.some((one) => one === 'NOT_SEALING' || one === 'WAITING_FOR_SHARD')
  const of = (member: string): Health => healthOf(status, member, isStopped)
  const count =
    isStopped || status.member === undefined
      ? `${inReach} of ${quorums.n} up and in reach`
      : `${members.filter(({ name }) => of(name)[0] === 'good').length} of ${quorums.n} voting`
  return { of, summary: `${count}, ${quorums.live} needed`, isStopped }
}

export function Health({ member }: { member: string }) {
  const [tone, text] = useHealth()?.of(member) ?? ['plain', 'Unknown']
  return (
    <span className="marked">
      <span className={`dot ${tone}`} />
      {text}
    </span>
  )
}
