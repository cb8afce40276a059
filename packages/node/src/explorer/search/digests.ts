import { EXPLORER_LIMITS } from '../limits.js'
import type { Match } from '../shared/api.js'
import type { Source } from '../source.js'

/** A hash in base64url, whole or as a page shortens it. */
const DIGEST = /^(?:([\w-]{43})|([\w-]{8})(?:…|\.{3})([\w-]{4}))$/

/** Merkle roots and the digests of effects. Nothing indexes them, so only the latest are found. */
export async function byDigest(source: Source, text: string): Promise<Match[]> {
  const [, whole, head = whole, tail = ''] = DIGEST.exec(text) ?? []
  if (!head) return []
  const { archive } = source.ledger
  const fits = (hash: string | null): boolean => hash !== null && hash.startsWith(head) && hash.endsWith(tail)
  const matches: Match[] = fits(source.options.genesis.state) ? [{ kind: 'block', height: 0 }] : []
  let examined = 0
  for await (const [{ id, certificate, intent }, { height, index }] of source.backwards()) {
    if (fits(certificate.digest) || fits(intent.idempotency)) matches.push({ kind: 'transaction', id })
    if (index === 0 && fits(archive.block(height)!.header.root)) matches.push({ kind: 'block', height })
    if (++examined === EXPLORER_LIMITS.digestsSearched) break
  }
  return matches
}
