import { encodeValue } from '@psephos/core'
import { Inadmissible } from '@psephos/protocol'
import type { Session } from '../calls/session.js'
import { recordKey } from '../code/catalog.js'
import { REGISTRY } from '../code/programs.js'
import { EXECUTION_VERSIONS, executionVersionOf, hasRetiredVersion, VERSION_KEY } from '../execution-version.js'
import { install, upload } from './install.js'

/**
 * Moves a ledger off an execution version that this release has retired, and replaces its built-in contracts. Anyone
 * may ask: the caller chooses nothing, and it commits only if a quorum runs a release that does the very same.
 * An audit repeats it, so a release that changes the built-in contracts must keep these for that.
 */
export function upgrade(session: Session): string {
  const { catalog, state } = session
  if (!hasRetiredVersion(state)) {
    throw new Inadmissible('invalid', `the network already has execution version ${executionVersionOf(state)}`)
  }
  for (const artifact of catalog.builtIns) {
    const code = upload(session, artifact)
    const { name } = catalog.programs.load(code, artifact).manifest
    const revision = catalog.find(name, state)?.record.revision ?? 1
    install(session, [code], true)
    // A new revision would make every open proposal lapse.
    state.put(recordKey(name), encodeValue({ ...catalog.named(name, state).record, revision }))
  }
  const version = EXECUTION_VERSIONS[0]!
  state.put(VERSION_KEY, encodeValue(version))
  session.events.push({ contract: REGISTRY, name: 'Upgraded', data: encodeValue({ version }), to: null })
  return encodeValue({ version })
}
