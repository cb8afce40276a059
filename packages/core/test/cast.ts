/** The six members and the users that the tests of core and protocol sign for. */
import {
  attemptIdOf,
  Batch,
  Committee,
  DEFAULT_TIMING,
  hash,
  hashGenesis,
  hashGenesisState,
  hashHex,
  hashIdempotencyKey,
  hashIntent,
  hashTransactionIds,
  keyOf,
  keyPairFromSeed,
  nameNote,
  toBytes,
} from '@psephos/core'

export const MEMBERS = ['m1', 'm2', 'm3', 'm4', 'm5', 'm6']
export const USERS = {
  alice: { id: 'alice@m2', member: 'm2', roles: [] },
  bob: { id: 'bob@m3', member: 'm3', roles: [] },
  olga: { id: 'olga@m4', member: 'm4', roles: ['officer'] },
}
/** Neither eve nor m7 is enrolled. */
export const EVERYONE = [...MEMBERS, 'm7', ...Object.keys(USERS), 'eve']

export const keyPairs = Object.fromEntries(
  EVERYONE.map((name) => [name, keyPairFromSeed(toBytes(hashHex(name), 'hex'))]),
)
export const keys = Object.fromEntries(EVERYONE.map((name) => [name, keyOf(keyPairs[name])]))
export const nameOfKey = (key) => EVERYONE.find((name) => keys[name] === key)
export const membersOf = (names) => names.map((name) => ({ name, key: keys[name], addresses: [] }))

export const genesis = {
  format: 1,
  name: 'transcripts',
  timeMs: Date.UTC(2030, 0),
  timing: DEFAULT_TIMING,
  members: membersOf(MEMBERS),
  state: hashGenesisState([]),
}
export const network = hashGenesis(genesis)
export const committee = new Committee(0, genesis.members)

/** Tests give times in milliseconds since the genesis. */
export const usOf = (ms) => (genesis.timeMs + Number(ms)) * 1000
export const msOf = (timeUs) => timeUs / 1000 - genesis.timeMs

export function sign(name, statement, epoch = 0) {
  const batch = new Batch(network, keys[name], epoch)
  const signed = batch.add(statement)
  batch.finish(keyPairs[name].sign(batch.close()))
  return signed
}

export const callOf = (program) => ({ contract: 'c', method: 'run', args: program })

/**
 * Its first caller is its driver, and `more` are the intents after the first. Those with one driver, caller, nonce and
 * program are one transaction. Another caller signs its intent or, given the terms of one, a `grant`.
 */
export function makeAttempt({ atMs, epoch = 0, more = [], ...first }) {
  const driver = first.driver ?? first.caller ?? 'alice'
  const intents = [first, ...more].map(
    ({
      caller = driver,
      signer = caller,
      nonce = '',
      program = '',
      contract = 'c',
      once,
      grant,
      entrusted = driver,
    }) => {
      const intent = {
        caller: keys[caller],
        driver: keys[entrusted],
        nonce,
        idempotency: once ? hashIdempotencyKey(once) : null,
        earliestUs: usOf(0),
        deadlineUs: usOf(20_000),
        calls: [{ ...callOf(program), contract }],
      }
      const statement = grant
        ? { type: 'grant', driver: keys[driver], fromUs: usOf(0), untilUs: usOf(20_000), contracts: null, ...grant }
        : { type: 'intent', id: hashIntent(network, intent) }
      return { intent, byCaller: caller === driver ? null : sign(signer, statement) }
    },
  )
  const ids = intents.map(({ intent }) => hashIntent(network, intent))
  const timeUs = usOf(atMs)
  const id = attemptIdOf(hashTransactionIds(ids), epoch, timeUs)
  const byDriver = sign(driver, { type: 'attempt', attempt: id })
  return { id, driver, contents: { ids, attempt: { intents, epoch, timeUs, byDriver } } }
}

export function makeEffects(fields = {}) {
  const outcome = { type: 'returned', results: [''] }
  return { caller: USERS.alice.id, reads: [], ranges: [], writes: [], events: [], outcome, rule: null, ...fields }
}

export const DIGEST = hash('some effects')

/** With no digest, a vote to abort. */
export function makeVote(
  member,
  attempt,
  digest,
  { rule = null, notes, reason = 'conflict', detail = '', epoch } = {},
) {
  const vote = digest ? { type: 'commit', digest, rule } : { type: 'abort', reason, detail, path: '' }
  return { ...sign(member, { ...vote, attempt, named: notes?.map(nameNote) }, epoch), notes }
}
