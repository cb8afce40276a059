import { isBuiltIn, LIMITS, quote, spanMs, type Signer } from '@psephos/core'
import type { Session } from '@psephos/protocol'
import { checkName } from '../calls/values.js'
import { invalidArgument } from '../error.js'
import { isLocalKey } from '../keys/secret-key.js'

/** Lets a signer sign once for a while, and not each call and read. */
export interface SessionOptions {
  /** Milliseconds, or a span such as `'15m'` or `'1h'`: from a minute to a day. */
  expiresIn: number | string
  /** The only contracts that the session may call and read. The signer is asked for anything else. */
  contracts?: readonly string[]
}

const SHORTEST_MS = 60_000
const OWN_SESSION_MS = 5 * 60_000

/** A key whose secret is in this process has a session whether or not one was asked for. */
export function sessionOf(signer: Signer, given: SessionOptions | undefined): Session | undefined {
  const isUnseen = isLocalKey(signer)
  if (given === undefined) return isUnseen ? { lastsMs: OWN_SESSION_MS, contracts: null } : undefined
  if (typeof given !== 'object' || given === null || Array.isArray(given))
    throw invalidArgument('session', "expected an object, such as { expiresIn: '1h', contracts: ['token'] }")
  const { expiresIn, contracts, ...others } = given
  // A misspelt `contracts` would grant them all.
  const [unknown] = Object.keys(others)
  if (unknown !== undefined)
    throw invalidArgument(`session.${unknown}`, 'no such option here; the options are: expiresIn, contracts')
  const lastsMs = spanMs(expiresIn)
  if (!(lastsMs >= SHORTEST_MS && lastsMs <= LIMITS.grantMs))
    throw invalidArgument('session.expiresIn', "expected a span from '1m' to '24h', such as '15m', or milliseconds")
  return { lastsMs, contracts: contracts === undefined ? null : checkContracts(contracts), prompts: !isUnseen }
}

function checkContracts(contracts: readonly string[]): string[] {
  if (!Array.isArray(contracts) || contracts.length === 0 || contracts.length > LIMITS.grantContracts) {
    const problem = `expected the names of 1 to ${LIMITS.grantContracts} contracts; for all of them, leave it out`
    throw invalidArgument('session.contracts', problem)
  }
  return Array.from(contracts, (name: unknown, index) => {
    const path = `session.contracts[${index}]`
    checkName(path, name)
    if (isBuiltIn(name)) throw invalidArgument(path, `${quote(name)} is built in, and needs the signer's own signature`)
    if (!/^[\w-]+$/.test(name)) throw invalidArgument(path, `no contract can be named ${quote(name)}`)
    return name
  })
}
