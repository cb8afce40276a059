import type { Status } from '@psephos/node/explorer-api'
import { useRead } from '../../node/ask.js'
import { duration } from '../../widgets/time.js'

/** Idle members report every second. */
const SILENT_MS = 3000

function healthOf(status: Status, member: string): [tone: 'good' | 'warn' | 'bad', text: string] {
  if (member === status.member) return status.ready ? ['good', 'Voting, this node'] : ['warn', 'Not voting, this node']
  const peer = status.peers.find((one) => one.member === member)
  if (!peer?.connected) return ['bad', 'Unreachable']
  if (peer.heardMsAgo === undefined) return ['warn', 'Not heard yet']
  if (peer.heardMsAgo > SILENT_MS) return ['bad', `Silent for ${duration(peer.heardMsAgo)}`]
  const behindMs = (status.sealedUs - peer.sealedUs!) / 1000
  if (behindMs > SILENT_MS) return ['warn', `${duration(behindMs)} behind`]
  return peer.voting ? ['good', 'Voting'] : ['warn', 'Not voting']
}

export function isHealthy(status: Status, member: string): boolean {
  return healthOf(status, member)[0] === 'good'
}

export function Health({ member }: { member: string }) {
  const { data: status, isError } = useRead('status')
  const [tone, text] = status && !isError ? healthOf(status, member) : ['plain', 'Unknown']
  return (
    <span className="marked">
      <span className={`dot ${tone}`} />
      {text}
    </span>
  )
}
