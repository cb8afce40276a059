import type { Check } from '../checks/violation.js'

/** A bug, planted in the protocol's source as the simulator is bundled. */
export interface SeededFault {
  /** Under packages/. */
  file: string
  /** It must occur exactly once. */
  find: string
  replace: string
}

export const SEEDED_FAULTS: Record<string, SeededFault> = {}
export type { Check }
