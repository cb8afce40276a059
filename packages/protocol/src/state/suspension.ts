import type { Range } from '../execution/executor.js'
import type { Writer } from './versions.js'

/** Thrown by a read that cannot be answered yet. It is no `Error`, as it is common and needs no stack. */
export class Suspension {
  /** `ahead` has ranges that the next run will probably scan too. Fetching them only saves runs. */
  constructor(readonly cause: { heldOn: string; by: Writer } | { prefetch: Range; ahead?: readonly Range[] }) {}
}
