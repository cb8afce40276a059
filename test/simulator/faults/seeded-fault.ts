import type { Check } from '../checks/violation.js'
import type { Sizes } from '../sizes.js'

/** A bug, planted in the source as the simulator is bundled, to show that the checkers can fail. */
export interface SeededFault {
  /** Under packages/. */
  file: string
  /** It must occur exactly once. */
  find: string
  replace: string
  /** The checker that must catch it. */
  check: Check
  /** The committees that it shows in, if not the large ones. */
  sizes?: Sizes
}

/** Shorthand for faults that show in those committees. One that is given no replacement removes the text. */
export function plantingIn(sizes: Sizes) {
  return (file: string) =>
    (check: Check, find: string, replace = ''): SeededFault => ({ file, find, replace, check, sizes })
}
