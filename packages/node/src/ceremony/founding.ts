import {
  DEFAULT_TIMING,
  faultsOf,
  hashGenesis,
  hashGenesisState,
  LIMITS,
  mostLiars,
  type Genesis,
  type GenesisState,
  type Timing,
} from '@psephos/core'
import {
  asArtifact,
  genesisState,
  type Artifact,
  type FoundingRelease,
  type GenesisMember,
  type GenesisShard,
  type OnConsole,
} from '@psephos/sandbox'
import { FileError, readJsonFile } from '@psephos/sdk/files'
import * as v from 'valibot'
import { readGenesisFile, type GenesisFile } from '../folder/genesis-file.js'
import { NodeError } from '../node-error.js'
import { oldReleaseOf } from '../upgrade/old-genesis.js'
import { checkMember, requireConsent, type MemberFile } from './member-file.js'
import { timingOf } from './timing.js'

export interface NetworkPlan {
  name: string
  members: readonly GenesisMember[]
  artifacts: readonly Artifact[]
  timeMs?: number
  timing?: Timing
  /** How many members may lie, if not the default for their number. */
  f?: number | undefined
  shard?: GenesisShard | undefined
  release?: FoundingRelease
  onConsole?: OnConsole
}

export async function buildGenesis(plan: NetworkPlan): Promise<GenesisFile> {
  const { name, artifacts, timeMs = Date.now(), timing = DEFAULT_TIMING, release, onConsole } = plan
  const n = plan.members.length
  if (plan.f !== undefined && plan.f > mostLiars(n)) {
    const problem = `f can be at most ${mostLiars(n)} with ${n} member${n === 1 ? '' : 's'}: fewer than a third of them may lie`
    throw new NodeError('INVALID_ARGUMENT', problem)
  }
  // An earlier release stated none.
  const faults = release ? undefined : faultsOf(n, plan.f)
  const state: GenesisState = await genesisState({
    members: plan.members,
    faults,
    shard: plan.shard,
    artifacts,
    timeMs,
    release,
    onConsole,
  })
  const members = plan.members.map(({ name, key, addresses }) => ({ name, key, addresses }))
  const genesis: Genesis = {
    format: faults ? 2 : 1,
    name,
    timeMs,
    timing,
    members,
    state: hashGenesisState(state),
    faults,
  }
  return { genesis, state }
}

/** A genesis with what it was built from, so that each member can build it again and need not trust the builder. */
export interface Founding extends GenesisFile {
  founders: MemberFile[]
  artifacts: readonly Artifact[]
}

function refuseRepeats(
  what: string,
  founders: MemberFile[],
  valuesOf: (founder: MemberFile) => readonly string[],
): void {
  const owners = new Map<string, string>()
  for (const founder of founders) {
    for (const value of new Set(valuesOf(founder))) {
      const owner = owners.get(value)
      if (owner) throw new NodeError('INVALID_ARGUMENT', `${owner} and ${founder.name} both have the ${what} ${value}`)
      owners.set(value, founder.name)
    }
  }
}

export async function found(plan: Omit<NetworkPlan, 'members'>, memberFiles: MemberFile[]): Promise<Founding> {
  if (memberFiles.length > LIMITS.members || plan.name.length > 200) {
    throw new NodeError(
      'INVALID_ARGUMENT',
      `a network has at most ${LIMITS.members} members, and a name of at most 200`,
    )
  }
  const founders = memberFiles.toSorted((one, other) => (one.name < other.name ? -1 : 1))
  refuseRepeats('name', founders, ({ name }) => [name])
  refuseRepeats('key', founders, ({ key, officers }) => [key, ...officers.map((officer) => officer.key)])
  refuseRepeats('address', founders, ({ addresses }) => addresses)
  const members = founders.map(({ name, key, addresses, officers, threshold }) => ({
    name,
    key,
    addresses,
    threshold,
    users: officers.map(({ name, key, encryptionKey }) => ({ name, key, encryptionKey, roles: ['officer'] })),
  }))
  return { ...(await buildGenesis({ ...plan, members })), founders, artifacts: plan.artifacts }
}

const sourcesSchema = v.object({
  founders: v.pipe(v.array(v.unknown()), v.minLength(1)),
  artifacts: v.array(v.unknown()),
})

/**
 * Reads a genesis file, and refuses it unless building it again from its founders and contracts gives the same.
 * @param mayBeOld Accepts one that an earlier release built. None is signed anew, as its officers gave no consent.
 */
export async function readFounding(path: string, { mayBeOld = false } = {}): Promise<Founding> {
  const { genesis, state } = await readGenesisFile(path)
  const release = mayBeOld ? oldReleaseOf(state) : undefined
  const sources = await readJsonFile(path, sourcesSchema, '')
  const founders = sources.founders.map((founder, index) => checkMember(founder, `${path}: founder ${index + 1}`))
  const { name, timeMs, timing, faults } = genesis
  const rebuilt = await found(
    { name, timeMs, timing: timingOf(timing), f: faults?.f, release, artifacts: sources.artifacts.map(asArtifact) },
    founders,
  )
  if (hashGenesis(rebuilt.genesis) !== hashGenesis(genesis)) {
    throw new FileError(
      `${path} is not what its founders and contracts give: it was altered, or built by another release of Psephos`,
    )
  }
  if (!release) founders.forEach(requireConsent)
  return rebuilt
}
