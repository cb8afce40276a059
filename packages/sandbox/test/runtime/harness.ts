import { mkdtemp, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import path from 'node:path'
import { Committee, decodeValue, encodeValue, hashHex, keyOf, keyPairFromSeed, toBytes } from '@psephos/core'
import { buildContract, createExecutor, genesisState, MemoryState } from '../../src/index.js'
import { install, upload } from '../../src/runtime/built-in/install.js'
import { openScope } from '../../src/runtime/calls/host.js'
import { createCatalog } from '../../src/runtime/executor.js'
import { outcomeOf } from '../../src/runtime/failed.js'
import { MeteredState } from '../../src/runtime/state/metered.js'

export const keyFor = (id) => keyOf(keyPairFromSeed(toBytes(hashHex(id), 'hex')))

const USERS = { acme: ['alice'], globex: ['bob'], initech: ['carol'] }
const members = Object.entries(USERS).map(([member, names]) => ({
  name: member,
  key: keyFor(`node@${member}`),
  addresses: [],
  users: [...names, 'officer'].map((name) => ({
    name,
    key: keyFor(`${name}@${member}`),
    roles: name === 'officer' ? ['officer'] : [],
  })),
}))
export const committee = new Committee(0, members)

const IMPORTS = `import { all, any, approvals, approve, atLeast, contract, counter, fail, forbid, majority, members, method, parties, policy, query, reject, set, t, table, unanimous, weighted } from 'psephos/contract'; `

/** Builds a file whose first line is `source`, with every name of psephos/contract in scope. */
export async function build(source) {
  const folder = await mkdtemp(path.join(tmpdir(), 'psephos-'))
  try {
    await writeFile(path.join(folder, 'main.ts'), IMPORTS + source)
    return (await buildContract(path.join(folder, 'main.ts'))).artifact
  } finally {
    await rm(folder, { recursive: true })
  }
}

/** Notes what would enter the digest. */
class RecordingState extends MemoryState {
  reads = []
  get(key) {
    this.reads?.push(key)
    return super.get(key)
  }
  before(key) {
    this.reads.push(key)
    return super.before(key)
  }
  content(key) {
    return super.get(key)
  }
  add(key, amount) {
    super.add(key, amount)
    this.reads.pop()
  }
}

function readable(outcome) {
  if (outcome.type === 'failed') return { ...outcome, data: decodeValue(outcome.data) }
  if (outcome.type !== 'returned') return outcome
  const results = outcome.results.map(decodeValue)
  return { ...outcome, results, result: results[0] }
}

export const genesisWith = (artifacts) => genesisState({ members, artifacts })

/** One executor on state in memory, with no protocol around it. */
export async function openLedger(genesis, options = {}) {
  const executor = await createExecutor({ member: 'acme', ...options })
  const state = new RecordingState(genesis)
  const committed = {
    get: (key) => state.before(key),
    content: (key) => state.content(key),
    scan: (range) => state.scan(range),
  }
  let count = 0
  const requestOf = (user, calls, id = hashHex(`${count++}`)) => ({
    id,
    caller: keyFor(user),
    timeMs: 1_800_000_000_000,
    committee,
    calls: calls.map(([target, args = {}]) => {
      const [contract, method] = target.split('.')
      return { contract, method, args: typeof args === 'string' ? args : encodeValue(args) }
    }),
  })
  const standing = (request) => executor.identify(request.caller, state, committee)

  /** @param more Other fields of the request. */
  function batch(user, calls, id, more = {}) {
    state.rollback()
    state.reads = []
    const request = { ...requestOf(user, calls, id), ...more }
    const { outcome, events, rule, opinion } = executor.execute(request, standing(request), state)
    const [reads, writes] = [[...new Set(state.reads)], state.writes()]
    const vote = opinion(committed)
    if (vote.verdict === 'approve') state.commit()
    state.rollback()
    return { ...readable(outcome), id: request.id, events, rule, vote, reads, writes }
  }

  return {
    executor,
    state,
    batch,
    call: (user, target, args, id) => batch(user, [[target, args]], id),
    query(user, target, args) {
      const request = requestOf(user, [[target, args]])
      return readable(executor.query(request, standing(request), state))
    },
    /** Installs with no vote, as the registry does once there has been one. Gives the failure, if there is one. */
    async deploy(...sources) {
      const request = requestOf('officer@acme', [])
      const scope = openScope(await createCatalog(), request, standing(request), new MeteredState(state, state))
      const artifacts = await Promise.all(sources.map(build))
      try {
        install(
          scope,
          artifacts.map((artifact) => upload(scope, artifact)),
        )
        state.commit()
      } catch (error) {
        state.rollback()
        return readable(outcomeOf(error))
      }
    },
  }
}

export async function ledgerWith(...sources) {
  return openLedger(await genesisWith(await Promise.all(sources.map(build))))
}

export function thrownBy(work) {
  try {
    work()
  } catch (error) {
    return error
  }
  throw new Error('expected it to throw')
}
