import { stateKeyOf } from '@psephos/core'
import type { Opinion, StateReader } from '@psephos/protocol'
import { REGISTRY } from './code/programs.js'
import { rejected } from './policy/verdict.js'

/**
 * The rules of execution that this release has: the interpreter, the limits and the prices. Replicas that differ in
 * them may differ in results, so a ledger names one version, and moves to the next by vote.
 */
export const EXECUTION_VERSIONS: readonly number[] = [1]

export function executionVersionOf(state: StateReader): number {
  return Number(state.get(stateKeyOf(REGISTRY, 'network', 'execution')))
}

/** A node votes against a move to rules that it does not have, so that no vote can halt the network. */
export function objectionToVersion(version: number | undefined): Opinion | undefined {
  if (version === undefined || EXECUTION_VERSIONS.includes(version)) return undefined
  return rejected(
    `this node has execution version ${EXECUTION_VERSIONS.join(' and ')}, not ${version}: upgrade it first`,
  )
}
