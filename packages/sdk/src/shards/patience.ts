import type { Caller, Wait } from '../connection/caller.js'

const PATIENCE_US = 5_000_000

/** How long to wait for a shard that the reader did not ask for. It may have no route to one that it is outside. */
export function briefly({ clock }: Caller, wait: Wait, sinceUs = clock.monotonicUs()): Wait {
  return { ...wait, endUs: Math.min(wait.endUs, sinceUs + PATIENCE_US) }
}
