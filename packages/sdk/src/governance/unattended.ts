/** For those who hold every officer's key: a local consortium, and tests. */
import type { Genesis } from '@psephos/core'
import { hasCode } from '../error.js'
import type { Ledger } from '../ledger.js'
import type { Artifact, Deployment } from './contracts.js'
import type { Decision } from './decision.js'
import { proposeLink, type Linked } from './shards.js'

const ENACTMENT_MS = 60_000

/** Approves with as many of the officers as it takes, and gives the result once the change has been made. */
export async function approveWith<Result>(officers: readonly Ledger[], decision: Decision<Result>): Promise<Result> {
  if (decision.state === 'enacted') return decision.result
  const { id } = decision
  const { proposals, contracts } = officers[0]!
  let { state } = await proposals.get(id)
  for (const officer of officers) if (state === 'pending') ({ state } = await officer.proposals.approve(id))
  const wait = async (timeoutMs: number): Promise<Result> => (await proposals.wait<Result>(id, { timeoutMs })).result!
  // Checking the rows of a large table takes as long as it takes.
  for (let isWaiting = state !== 'pending'; isWaiting;) {
    try {
      return await wait(ENACTMENT_MS)
    } catch (error) {
      if (!hasCode(error, 'NEEDS_APPROVAL')) throw error
      isWaiting = (await contracts.upgrades()).some(({ proposal }) => proposal === id)
    }
  }
  return wait(0)
}

interface NamedShard {
  name: string
  genesis: Genesis
}

/** A link that lets that shard be home, for a vote or for another shard's genesis. */
export function fullLinkTo({ name, genesis }: NamedShard): Parameters<typeof proposeLink>[1] {
  return { name, origin: { genesis, changes: [] }, mayBeHome: true }
}

/** Makes the officers' own shard's side of such a link. */
export async function linkWith(officers: readonly Ledger[], other: NamedShard): Promise<Linked> {
  return approveWith(officers, await proposeLink(officers[0]!, fullLinkTo(other)))
}

/** Deploys or upgrades, and gives what changed once it is live. */
export async function deployWith(officers: readonly Ledger[], artifacts: readonly Artifact[]): Promise<Deployment[]> {
  const { contracts } = officers[0]!
  const decision = await contracts.deploy(artifacts)
  const deployed = decision ? await approveWith(officers, decision) : []
  // The code is live, whatever comes of this. The nodes go on with an index that is left, and log what holds it up.
  await contracts.backfill().catch(() => {})
  return deployed
}
