import { quote, type Manifest } from '@psephos/core'
import { isMisspelling, suggestion } from './nearest.js'

/** Why a name in a member's controls matches nothing. */
export interface Mismatch {
  problem: string
  /** False if what it names may be yet to come, or has gone. */
  isMistake: boolean
}

export type Deployed = Pick<Manifest, 'name' | 'kind'>

const DEPLOYABLE = /^[a-zA-Z][\w-]{0,63}$/

export function mismatchOfCode(name: string, kind: Deployed['kind'], all: readonly Deployed[]): Mismatch | undefined {
  const found = all.find((deployed) => deployed.name === name)
  if (found?.kind === kind) return undefined
  const known = all.flatMap((deployed) => (deployed.kind === kind ? deployed.name : []))
  if (found) return { problem: `${quote(name)} is not a ${kind}${suggestion(name, known)}`, isMistake: true }
  const meant = known.filter((other) => isMisspelling(name, other))
  if (meant.length === 0 && DEPLOYABLE.test(name)) {
    return { problem: `the ${kind} ${quote(name)} is not deployed yet`, isMistake: false }
  }
  const hint = suggestion(name, meant.length > 0 ? meant : known)
  return { problem: `no ${kind} is named ${quote(name)}${hint}`, isMistake: true }
}
