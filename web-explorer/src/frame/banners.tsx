import type { Status } from '@psephos/node/explorer-api'
import { suggestFaults } from '@psephos/sdk/governance/tolerance'
import { Link } from 'wouter'
import { useRead } from '../node/ask.js'
import { useNetwork } from '../trust/network.js'
import { Banner } from '../widgets/page.js'
import { duration, utc } from '../widgets/time.js'

/** Idle members seal once a second, so a node may trail them by that much and be up to date. */
const BEHIND_MS = 2000
const STALLED_MS = 5000

const CONDITIONS: Record<string, string> = {
  STARTING: 'This node is starting.',
  NO_QUORUM: 'This node cannot reach enough members.',
  NOT_SEALING: 'Members are connected, but the ledger has stopped.',
  WAITING_FOR_SHARD: 'This shard cannot seal until another has decided a transaction that they share.',
  AHEAD: 'This node has closed a time that the others have yet to reach, and cannot vote until they do.',
  BLOCK_DAMAGED: 'A block on this node’s disk is damaged, and its transactions are missing from these pages.',
  DATABASE_DAMAGED: 'This node’s database is damaged, and is about to be repaired.',
  LOST_STATE: 'This node was restored, and does not vote until it has caught up.',
  DISK_IN_DOUBT: 'This node’s database is new, moved or copied, so it waits for every member.',
  CLOCK_SKEW: 'This node’s clock differs from the other members’.',
  BACKPRESSURE: 'Sealing is behind, so this node admits transactions slowly.',
  DISK_LOW: 'This node’s disk is nearly full, and it has stopped voting.',
  UNKNOWN_NAME: 'This node does not vote until it has found all that its member’s controls name on the ledger.',
  DRAINING: 'This node is stopping.',
}

/** How far the node's ledger trails: the members' if it hears them, and otherwise its own clock. */
export function lagOf({ behindMs, conditions, nowMs, sealedUs }: Status): string | undefined {
  if (behindMs > BEHIND_MS) return `${duration(behindMs)} behind the other members`
  const ageMs = nowMs - sealedUs / 1000
  if (ageMs > STALLED_MS && !conditions.includes('CLOCK_SKEW')) return `${duration(ageMs)} behind the present`
  return conditions.includes('BEHIND') ? 'catching up' : undefined
}

export function Banners() {
  const { data: status, isError, dataUpdatedAt } = useRead('status')
  const { pinned, genesisHash, epochs } = useNetwork()
  const suggestion = suggestFaults(epochs.current.quorums.n, epochs.current.faults)
  const lag = status && lagOf(status)
  const conditions = status?.conditions.filter((condition) => condition !== 'BEHIND') ?? []
  const awaited = status?.shards.filter(({ waiting }) => waiting).map(({ name }) => name) ?? []
  return (
    <section className="banners" aria-label="State of this node">
      {pinned && pinned !== genesisHash && (
        <Banner tone="bad">
          <strong>This node is of another network</strong> than <Link href="/verify">the one you pinned</Link>.
        </Banner>
      )}
      {suggestion && (
        <Banner tone="warn">
          <strong>One node that stops would halt this network.</strong> {suggestion}
        </Banner>
      )}
      {isError && (
        <Banner tone="bad">
          <strong>This node does not answer.</strong> {status && `What you see is as of ${utc(dataUpdatedAt)}. `}
          The page catches up when the node is back.
        </Banner>
      )}
      {!isError && lag && (
        <Banner tone="warn">
          <strong>This node is {lag}.</strong> It has sealed the ledger through {utc(status.sealedUs / 1000)}, and later
          transactions may be missing here.
        </Banner>
      )}
      {!isError &&
        conditions.map((condition) => (
          <Banner key={condition} tone="warn">
            {CONDITIONS[condition]}{' '}
            {condition === 'WAITING_FOR_SHARD' && awaited.length > 0 && (
              <>
                It waits for <Link href="/shards">{awaited.join(', ')}</Link>.{' '}
              </>
            )}
            <code>{condition}</code>
          </Banner>
        ))}
    </section>
  )
}
