import type { FOLLOWED } from '../wire/topics.js'
import type { Service } from './reading.js'

/** Open to every enrolled caller, as the record of the link is. */
export const followed: Service<typeof FOLLOWED> = async ({ ledger }, network) => {
  const committee = ledger.archive.epochs.verifier.shards.get(network)?.current
  return committee ? { epoch: committee.epoch, members: committee.members } : null
}
