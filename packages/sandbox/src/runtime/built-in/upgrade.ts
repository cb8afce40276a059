import { encodeValue } from '@psephos/core'
import { Inadmissible } from '@psephos/protocol'
import type { CallScope } from '../calls/scope.js'
import { recordKey } from '../code/catalog.js'
import { REGISTRY } from '../code/programs.js'
import { EXECUTION_VERSIONS, executionVersionOf, hasRetiredVersion, VERSION_KEY } from '../execution-version.js'
import { install, upload } from './install.js'

/**
 * Moves a ledger off an execution version that this release has retired, and replaces its built-in contracts. Anyone
 * may ask: the caller chooses nothing, and it commits only if a quorum runs a release that does the very same.
 * An audit repeats it, so a release that changes the built-in contracts must keep these for that.
 */
export function upgrade(scope: CallScope): string {
  const { catalog, state } = scope
  if (!hasRetiredVersion(state)) {
    throw new Inadmissible('invalid', `the network already has execution version ${executionVersionOf(state)}`)
  }
  for (const artifact of catalog.builtIns) {
    const code = upload(scope, artifact)
    const { name } = catalog.programs.load(code, artifact).manifest
    const revision = catalog.find(name, state)?.record.revision ?? 1
    install(scope, [code], true)
    // A new revision would make every open proposal lapse.
    state.put(recordKey(name), encodeValue({ ...catalog.named(name, state).record, revision }))
  }
  const version = EXECUTION_VERSIONS[0]!
  state.put(VERSION_KEY, encodeValue(version))
  scope.events.push({ contract: REGISTRY, name: 'Upgraded', data: encodeValue({ version }), to: null })
  return encodeValue({ version })
}
