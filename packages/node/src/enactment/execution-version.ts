import { View, type Logger, type Replica } from '@psephos/protocol'
import { EXECUTION_VERSIONS, executionVersionOf } from '@psephos/sandbox'

/** Calls back, once, if the ledger runs by an execution version that this release does not have. */
export function watchExecutionVersion(replica: Replica, log: Logger, onOutdated: () => void): void {
  const unwatch = replica.watch(({ type }) => type === 'block' && check())
  function check(): void {
    const version = executionVersionOf(new View(replica.parts.tail, '~', [], false))
    if (EXECUTION_VERSIONS.includes(version)) return
    unwatch()
    const advice = `OUTDATED: the ledger has execution version ${version}; this node votes again once it runs a release that has it`
    log.warn({ code: 'OUTDATED', version }, advice)
    onOutdated()
  }
  check()
}
