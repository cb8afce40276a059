import { stateKeyOf } from '@psephos/core'
import type { Opinion, StateReader } from '@psephos/protocol'
import { REGISTRY } from './code/programs.js'
import { rejected } from './policy/verdict.js'

/**
 * The rules of execution that this release has: the interpreter, the limits, the prices and the built-in contracts.
 * Replicas that differ in them may differ in results, so a ledger names one version, and moves to the next by vote.
 */
export const EXECUTION_VERSIONS: readonly number[] = [2]

export const VERSION_KEY = stateKeyOf(REGISTRY, 'network', 'execution')

export function executionVersionOf(state: StateReader): number {
  return Number(state.get(VERSION_KEY))
}

/** Whether the ledger names rules that this release no longer has. It leaves those with no vote, by `_ledger.upgrade`. */
export function hasRetiredVersion(state: StateReader): boolean {
  return executionVersionOf(state) < EXECUTION_VERSIONS[0]!
}

/** A node votes against a move to rules that it does not have, so that no vote can halt the network. */
export function objectionToVersion(version: number | undefined): Opinion | undefined {
  if (version === undefined || EXECUTION_VERSIONS.includes(version, 1)) return undefined
  // A vote would change the number alone, and leave the old built-in contracts in place.
  if (version === EXECUTION_VERSIONS[0]) return rejected(`nodes move to execution version ${version} by themselves`)
  return rejected(
    `this node has execution version ${EXECUTION_VERSIONS.join(' and ')}, not ${version}: upgrade it first`,
  )
}
