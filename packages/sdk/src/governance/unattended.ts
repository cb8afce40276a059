/** For those who hold every officer's key: a local consortium, and tests. */
import type { Ledger } from '../ledger.js'
import type { Artifact, Deployment } from './contracts.js'
import type { Decision } from './decision.js'

const ENACTMENT_MS = 60_000

/** Approves with as many of the officers as it takes, and gives the result once the change has been made. */
export async function approveWith<Result>(officers: readonly Ledger[], decision: Decision<Result>): Promise<Result> {
  if (decision.state === 'enacted') return decision.result
  const { id } = decision
  const { proposals } = officers[0]!
  let { state } = await proposals.get(id)
  for (const officer of officers) if (state === 'pending') ({ state } = await officer.proposals.approve(id))
  return (await proposals.wait<Result>(id, { timeoutMs: state === 'pending' ? 0 : ENACTMENT_MS })).result!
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
