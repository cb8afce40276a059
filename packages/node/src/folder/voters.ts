import { resolve } from 'node:path'
import type { Logger } from '@psephos/protocol'
import { HostedVoter } from '../voters/hosted-voter.js'

export async function stopVoters(voters: readonly HostedVoter[]): Promise<void> {
  await Promise.all(voters.map((voter) => voter.stop()))
}

/** A voter that cannot be loaded stops the node from starting: without it, the node would approve what it would not. */
export async function loadVoters(dir: string, files: readonly string[], log: Logger): Promise<HostedVoter[]> {
  const results = await Promise.allSettled(files.map((file) => HostedVoter.load(resolve(dir, file), log)))
  const voters = results.flatMap((result) => (result.status === 'fulfilled' ? result.value : []))
  const failure = results.find((result) => result.status === 'rejected')
  if (!failure) return voters
  await stopVoters(voters)
  throw failure.reason
}
