/** Which reads a grant covers (docs/protocol.md, "Grants"). A driver asks the same of it as a replica does. */
import {
  callCodec,
  decode,
  hashStatement,
  isListed,
  isQueryListed,
  Malformed,
  mayGrant,
  type Codec,
  type Grant,
  type Hash,
  type Verifier,
} from '@psephos/core'
import { AS_OF, FEED, FOLLOWED, HISTORY, SEAL, SIMULATE, SNAPSHOT, STATUS } from './topics.js'
import type { MessageOf, Read } from './messages.js'

/** The code of an answer that only the caller's own signature would get, where the question alone does not show it. */
export const UNGRANTED = 'ungranted'

type Covers = (contracts: readonly string[], body: string) => boolean

function rule<Question>(
  { name, question }: { name: string; question: Codec<Question> },
  covers: (contracts: readonly string[], question: Question) => boolean,
): [string, Covers] {
  return [name, (contracts, body) => covers(contracts, decode(question, body))]
}

/** A list covers no topic that is not here. */
const RULES = new Map([
  rule({ name: 'query', question: callCodec }, isQueryListed),
  rule(SNAPSHOT, (contracts, { call }) => isQueryListed(contracts, call)),
  rule(AS_OF, (contracts, { call }) => isQueryListed(contracts, call)),
  rule(SIMULATE, mayGrant),
  rule(FEED, (contracts, { kind, contract }) => kind !== 'transactions' && isListed(contracts, contract)),
  rule(HISTORY, (contracts, { stateKey }) => isListed(contracts, stateKey.split('/', 1)[0])),
  rule(SEAL, () => true),
  rule(FOLLOWED, () => true),
  // The service holds the transaction's calls against the list, once it has found them.
  rule(STATUS, () => true),
])

export function mayGrantRead(contracts: Grant['contracts'], { topic, body }: Pick<Read, 'topic' | 'body'>): boolean {
  try {
    return !contracts || (RULES.get(topic)?.(contracts, body) ?? false)
  } catch (error) {
    if (error instanceof Malformed) return false
    throw error
  }
}

/** Whether its caller signed the read, or granted it to the driver that did. The grant's span is not looked at. */
export function isAskedByCaller({ read, byCaller, grant }: MessageOf<'ask'>, id: Hash, verifier: Verifier): boolean {
  if (byCaller.statement.id !== id || read.grant !== (grant && hashStatement(grant.statement))) return false
  if (!grant) return verifier.isSignedBy(byCaller, read.caller)
  const { driver, contracts } = grant.statement
  return (
    verifier.isSignedBy(byCaller, driver) && verifier.isSignedBy(grant, read.caller) && mayGrantRead(contracts, read)
  )
}
