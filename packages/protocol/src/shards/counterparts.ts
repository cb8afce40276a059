import { isHome, spanOf, type AttemptId, type Hex, type Span } from '@psephos/core'

/** The shards that this one talks to about a spanning attempt: at home every guest, and in a guest only home. */
export function counterpartsOf(attempt: AttemptId, network: Hex): Span {
  const span = spanOf(attempt)
  return isHome(attempt, network) ? span.slice(1) : span.slice(0, 1)
}
