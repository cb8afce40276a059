import { Committee, hashGenesis, type Faults, type GenesisState, type Hex, type Member } from '@psephos/core'
import { encodeOrigin, nameShard, putLink, type ShardOrigin } from '@psephos/protocol/shards'
import { BuildError } from '../build/index.js'
import { IDENTITY } from './principals.js'
import { install, upload } from './built-in/install.js'
import { callAsLedger } from './calls/invoke.js'
import { openScope } from './calls/host.js'
import type { CallScope } from './calls/scope.js'
import type { Artifact } from './code/artifact.js'
import type { Catalog } from './code/catalog.js'
import { REGISTRY } from './code/programs.js'
import { Transcript, type OnConsole } from './console/transcript.js'
import { EXECUTION_VERSIONS } from './execution-version.js'
import { createCatalog } from './executor.js'
import { outcomeOf } from './failed.js'
import { MemoryState } from './state/memory.js'
import { MeteredState } from './state/metered.js'

export interface GenesisUser {
  /** The part of its id before the `@`. */
  name: string
  key: Hex
  encryptionKey?: Hex
  /** `officer` and `auditor` are roles like any other. */
  roles?: readonly string[]
}

export interface GenesisMember extends Member {
  users: readonly GenesisUser[]
  /** How many of its officers must agree for it to act; by default, a majority. */
  threshold?: number
}

/** What a release puts in each genesis that it builds. */
export interface FoundingRelease {
  executionVersion: number
  builtIns: readonly Artifact[]
}

/** A shard that is not `main`, and those that it is linked to from the start. Each of them links to it by a vote. */
export interface GenesisShard {
  name: string
  links: readonly { name: string; origin: ShardOrigin; mayBeHome: boolean }[]
}

export interface GenesisOptions {
  members: readonly GenesisMember[]
  /** What they tolerate, if the genesis says. */
  faults?: Faults | undefined
  shard?: GenesisShard | undefined
  /** Contracts and policies to deploy. Their `init` runs as the first member's node. */
  artifacts?: readonly Artifact[]
  /** What `init` sees as `ctx.now`. */
  timeMs?: number
  catalog?: Catalog
  /** By default, this one. */
  release?: FoundingRelease
  /** Gets what `init` prints. */
  onConsole?: OnConsole
}

const USERS_PER_CALL = 100

/**
 * The state before the first block: the built-in contracts, the founders' users, and the artifacts given.
 * @throws BuildError
 */
export async function genesisState(options: GenesisOptions): Promise<GenesisState> {
  const { members, artifacts = [], timeMs = 0 } = options
  const catalog = options.catalog ?? (await createCatalog())
  const { executionVersion, builtIns } = options.release ?? {
    executionVersion: EXECUTION_VERSIONS.at(-1),
    builtIns: catalog.builtIns,
  }
  const committee = new Committee(
    0,
    members.map(({ name, key, addresses }) => ({ name, key, addresses })),
    options.faults,
  )
  const founder = members[0]!
  const id = '0'.repeat(64)
  const transcript = options.onConsole && new Transcript(id, options.onConsole)
  const request = { id, caller: founder.key, calls: [], timeMs, committee, transcript }
  const caller = { id: `node@${founder.name}`, member: founder.name, roles: ['node'] }
  const memory = new MemoryState()

  /** Each step has a transaction's limits to itself. */
  function step<T>(work: (scope: CallScope) => T): T {
    try {
      const scope = openScope(catalog, request, caller, new MeteredState(memory, memory))
      const result = transcript ? transcript.around(() => work(scope)) : work(scope)
      memory.commit()
      return result
    } catch (error) {
      throw new BuildError(outcomeOf(error).message)
    }
  }
  function deploy(all: readonly Artifact[], areBuiltIn: boolean): void {
    const codes = all.map((artifact) => step((scope) => upload(scope, artifact)))
    step((scope) => install(scope, codes, areBuiltIn))
  }

  if (options.shard) {
    nameShard(memory, options.shard.name)
    for (const { name, origin, mayBeHome } of options.shard.links)
      putLink(memory, { name, network: hashGenesis(origin.genesis), isLinked: true, mayBeHome }, encodeOrigin(origin))
    memory.commit()
  }
  deploy(builtIns, true)
  step((scope) => callAsLedger(scope, REGISTRY, 'found', { version: executionVersion }))
  for (const { name: member, key, users: everyone, threshold } of members) {
    const officers = everyone.filter(({ roles }) => roles?.includes('officer'))
    const users = everyone.filter((user) => !officers.includes(user))
    step((scope) => callAsLedger(scope, IDENTITY, 'reserveKey', { member, key }))
    step((scope) => callAsLedger(scope, IDENTITY, 'admit', { member, officers, threshold }))
    for (let start = 0; start < users.length; start += USERS_PER_CALL) {
      const some = users.slice(start, start + USERS_PER_CALL)
      step((scope) => callAsLedger(scope, IDENTITY, 'found', { member, users: some }))
    }
  }
  deploy(artifacts, false)
  return memory.rows()
}
