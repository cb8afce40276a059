import type { Check } from '../checks/violation.js'
import type { SeededFault } from './seeded-fault.js'

const RULES = 'protocol/src/wire/granted-reads.ts'
const READER = 'protocol/src/reads/reader.ts'

const fault = (file: string, find: string, replace: string, check: Check = 'authority'): SeededFault => ({
  file,
  find,
  replace,
  check,
})

/** Bugs in reads under grants. */
export const GRANTED_READ_FAULTS: Record<string, SeededFault> = {
  'read-by-another-driver': fault(RULES, 'verifier.isSignedBy(byCaller, driver)', 'verifier.isValid(byCaller)'),
  'read-under-anothers-grant': fault(RULES, 'verifier.isSignedBy(grant, read.caller)', 'verifier.isValid(grant)'),
  'read-under-forged-grant': fault(
    RULES,
    'verifier.isSignedBy(grant, read.caller)',
    'grant.signature.signer === read.caller',
  ),
  'read-under-swapped-grant': fault(RULES, ' || read.grant !== (grant && hashStatement(grant.statement))', ''),
  'read-outside-a-list': fault(RULES, ' && mayGrantRead(contracts, read)', ''),
  'read-dated-back-into-a-grant': fault(READER, ' && isGrantInForce(grant.statement, nowUs)', ''),
  'read-dated-before-a-grant': fault(READER, 'isGrantInForce(grant.statement, timeUs) && ', ''),
  'status-outside-a-list': fault('protocol/src/services/status.ts', 'calls && mayGrant(contracts, calls)', 'calls'),
  'list-oversees': fault('core/src/values/access.ts', '!contracts && roles.some', 'roles.some', 'secrecy'),
  'commit-guesses-past-a-list': fault('core/src/ledger/grant.ts', "method === 'commit' && (given", 'false && (given'),
  'vote-names-key-past-a-list': fault('protocol/src/voting/voter.ts', 'listedBy(byCaller)', 'null', 'secrecy'),
}
