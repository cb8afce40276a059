import { decodeValue, KEY_MAX, stateKeyOf, type Hex } from '@psephos/core'
import { markerKey } from '@psephos/protocol'
import type { Activity } from '../activity.js'
import { EXPLORER_LIMITS } from '../limits.js'
import { unsealed } from '../pages/lists.js'
import type { Match } from '../shared/api.js'
import type { Source } from '../source.js'

/** A whole hash or key, its first six digits or more, or its two ends as a page shortens it. A passkey's ends in a site. */
const HASH = /^(?:0x)?(0[23][0-9a-f]{64}(?:@[a-z0-9.-]+)?|[0-9a-f]{6,65})(?:\s*(?:…|\.{2,3})\s*([a-z0-9.@-]{0,58}))?$/

const limit = EXPLORER_LIMITS.matches

/** Transactions, proposals, blocks, code, and whoever holds a public key. */
export async function byHash(source: Source, activity: Activity, word: string): Promise<Match[]> {
  const [, head, tail = ''] = HASH.exec(word) ?? []
  if (!head) return []
  const { archive, evidence, network, state } = source.ledger
  const fits = (hash: Hex): boolean => hash.startsWith(head) && hash.endsWith(tail)

  /** The rows whose state keys are `from` and the rest of a hash, each with that hash. */
  async function rows(from: string): Promise<[Hex, string][]> {
    const found = await state.read((reader) => reader.scan({ from, to: from + KEY_MAX, limit, reverse: false }))
    return found
      .map(([key, value]): [Hex, string] => [head + key.slice(from.length), value])
      .filter(([hash]) => fits(hash))
  }
  const [committed, rejected, blocks, proposals, code, holders] = await Promise.all([
    rows(markerKey(head)),
    evidence.rejectionIdsStarting(head, limit),
    archive.hashesStarting(head, limit),
    rows(stateKeyOf('_proposals', 'proposals', head)),
    rows(stateKeyOf('_registry', 'code', head)),
    rows(stateKeyOf('_identity', 'keys', head)),
  ])
  const inFlight = Array.from(unsealed(source), ([id]) => id)
  const transactions = [...committed.map(([id]) => id), ...rejected, ...activity.discardedIds(), ...inFlight]
  const nodes = source.everyMember().filter(({ key }) => fits(key))
  const users = holders.filter(([key]) => !nodes.some((node) => node.key === key))
  return [
    ...transactions.filter(fits).map((id): Match => ({ kind: 'transaction', id })),
    ...proposals.map(([id]): Match => ({ kind: 'proposal', id })),
    ...[network, ...blocks].filter(fits).map((hash): Match => ({ kind: 'block', height: archive.heightOf(hash)! })),
    ...code.map(([id]): Match => ({ kind: 'code', id })),
    ...nodes.map(({ name }): Match => ({ kind: 'member', name })),
    ...users.map(([, text]): Match => ({ kind: 'user', name: (decodeValue(text) as { id: string }).id })),
  ]
}
