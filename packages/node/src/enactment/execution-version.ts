import type { Logger, Replica } from '@psephos/protocol'
import { EXECUTION_VERSIONS, executionVersionOf } from '@psephos/sandbox'

/** Calls back, once, if the ledger runs by an execution version that is later than this release. */
export function watchExecutionVersion(replica: Replica, log: Logger, onOutdated: () => void): void {
  const unwatch = replica.watch(({ type }) => type === 'block' && check())
  function check(): void {
    const version = executionVersionOf(replica.ledger.state.at())
    if (version <= EXECUTION_VERSIONS.at(-1)!) return
    unwatch()
    const advice = `OUTDATED: the ledger has execution version ${version}; this node votes again once it runs a release that has it`
    log.warn({ code: 'OUTDATED', version }, advice)
    onOutdated()
  }
  check()
}
