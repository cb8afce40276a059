import {
  encodeEnvelope,
  isHome,
  isSpanning,
  spanOf,
  votesCodec,
  withNoteOn,
  type Certificate,
  type Epochs,
} from '@psephos/core'
import { decodeOrigin, encodeOrigin, originIn } from '@psephos/protocol/shards'
import type { SpanEvidence } from '../shared/api.js'
import type { Source } from '../source.js'

/** @param index The transaction's place in its bundle. The votes keep no other transaction's rule. */
export function spanEvidenceOf(
  { ledger }: Source,
  { attempt, foreign }: Certificate,
  index = 0,
): SpanEvidence | undefined {
  if (!isSpanning(attempt)) return undefined
  if (!foreign) return {}
  if (isHome(attempt, ledger.network))
    return {
      guestVotes: encodeEnvelope(
        votesCodec,
        foreign.votes.map((vote) => ({ ...vote, ...withNoteOn(vote, index) })),
      ),
    }
  const { network: home } = spanOf(attempt)[0]!
  const origin = originIn(ledger.state.at(), home)
  const followed = ledger.archive.epochs.verifier.shards.get(home) as Epochs | undefined
  return origin && followed ? { homeOrigin: encodeOrigin({ ...decodeOrigin(origin), changes: followed.changes }) } : {}
}
