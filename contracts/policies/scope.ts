import type { Governed, Transaction } from 'psephos/contract'

/** What every policy of the library is told. */
export interface Scope<G extends Governed> {
  /** The name that it is deployed under. Each has a default, which one deployment can use. */
  name?: string
  governs: readonly G[]
}

/** Picks something out of a call. Returning nothing means that the policy has no concern with this call. */
export type Picker<G extends Governed, T> = (tx: Transaction<G>) => T | undefined

export function usersOf(picked: string | readonly (string | undefined)[] | undefined): string[] {
  return [picked].flat().filter((id) => id !== undefined)
}

/** A misspelt option would otherwise leave a door open, with nothing said. */
export function refuseOthers(policy: string, others: object): void {
  const [option] = Object.keys(others)
  if (option !== undefined) throw new TypeError(`${policy} has no option named ${option}`)
}
