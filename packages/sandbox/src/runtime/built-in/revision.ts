import type { CallScope } from '../calls/scope.js'

/** It rises whenever a name's code, or a policy over it, changes. So going back to old code revives no proposal. */
export function revisionOf({ catalog, state }: CallScope, name: string): number {
  return catalog.find(name, state)?.record.revision ?? 0
}
