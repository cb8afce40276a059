/** What a proposal's calls to built-in contracts mean. The command and the explorer both show these sentences. */
import { own } from '@psephos/core/values'
import type { Deployment } from './contracts.js'
import type { CommitteeChange } from './members.js'
import { isOpen, type Proposal } from './proposal.js'
import { creating, linkedCommittees, linking, trustIn, type ShardArgs } from './shard-words.js'
import { describeTolerance } from './tolerance.js'

type Proposed = Pick<Proposal, 'caller' | 'calls' | 'preview'>

export interface PlainWords {
  /** What is asked for, in the order of the calls. Calls to other contracts have none. */
  readonly changes: string[]
  /** What an approver must not miss. */
  readonly warnings: string[]
}

/** The data of `_registry.Deployed`. */
export interface Deployed extends Deployment {
  readonly replaces?: Pick<Deployment, 'version' | 'code'>
}

interface Person {
  name: string
  key: string
  roles?: string[]
}

/** The arguments of any built-in method. A proposal's have passed their schema. */
interface Args extends Record<'id' | 'name' | 'member' | 'key' | 'policy' | 'contract', string> {
  addresses: string[]
  roles: string[]
  codes: string[]
  users: Person[]
  officers: Person[]
  writes: unknown[]
  version: number
  threshold?: number
  acceptLowerF?: boolean
  faults?: number
}

interface Setting {
  /** The caller's member. */
  home: string
  deployed: Deployed[]
}

const SIZE_EVENTS = ['MemberAdded', 'MemberRemoved', 'FaultsSet']

const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`

function rolesOf(roles: readonly string[] = []): string {
  return roles.length === 0 ? 'no role' : `the role${roles.length === 1 ? '' : 's'} ${roles.join(', ')}`
}

function actsBy(member: string, threshold: number | undefined): string[] {
  return threshold === undefined
    ? []
    : [`Let ${member} act when ${counted(threshold, 'officer')} approve${threshold === 1 ? 's' : ''}.`]
}

function tolerating(faults: number | undefined): string[] {
  return faults === undefined ? [] : [`Set f, the number of members that may lie, to ${faults}.`]
}

function board(member: string, { officers, threshold }: Args): string[] {
  const appoint = ({ name, key, roles }: Person): string =>
    `Appoint ${name}@${member} as an officer, with the key ${key}${roles?.length ? ` and ${rolesOf(roles)}` : ''}.`
  const majority = `Let ${member} act when a majority of its officers approve.`
  return [...officers.map(appoint), ...(threshold === undefined ? [majority] : actsBy(member, threshold))]
}

function deploy(code: string, deployed: Deployed | undefined): string {
  if (!deployed) return `Deploy the code ${code}.`
  const { kind, name, version, replaces } = deployed
  return `Deploy version ${version} of the ${kind} ${name}${replaces ? `, in place of version ${replaces.version}` : ''}.`
}

const CHANGES: Record<string, (args: Args, setting: Setting) => string[]> = {
  '_identity.add': ({ users, threshold }, { home }) => [
    ...users.map(({ name, key, roles }) => `Enrol ${name}@${home}, with ${rolesOf(roles)} and the key ${key}.`),
    ...actsBy(home, threshold),
  ],
  '_identity.revoke': ({ id, threshold }, { home }) => [
    `Revoke ${id}, who can then neither call nor read.`,
    ...actsBy(home, threshold),
  ],
  '_identity.rotate': ({ id, key }) => [`Give ${id} the key ${key}. Whoever holds it then acts as that user.`],
  '_identity.setRoles': ({ id, roles, threshold }, { home }) => [
    `Give ${id} ${rolesOf(roles)}, in place of any that it has.`,
    ...actsBy(home, threshold),
  ],
  '_identity.setThreshold': ({ threshold }, { home }) => actsBy(home, threshold),
  '_identity.replaceBoard': (args) => [`Revoke every officer of ${args.member}.`, ...board(args.member, args)],
  '_members.add': (args) => [
    `Add the member ${args.name}, with the node key ${args.key}, at ${args.addresses.join(' and ')}.`,
    ...board(args.name, args),
    ...tolerating(args.faults),
  ],
  '_members.remove': ({ name, faults }) => [
    `Remove the member ${name}, whose users can then neither call nor read.`,
    ...tolerating(faults),
  ],
  '_members.setFaults': ({ faults }) => tolerating(faults),
  '_members.setAddress': ({ name, addresses }) => [`Move the node of ${name} to ${addresses.join(' and ')}.`],
  '_members.rotateNodeKey': ({ name, key }) => [`Give the node of ${name} the key ${key}.`],
  '_registry.upload': () => ['Upload code, which does not deploy it.'],
  '_registry.deploy': ({ codes }, { deployed }) =>
    codes.map((code) =>
      deploy(
        code,
        deployed.find((one) => one.code === code),
      ),
    ),
  '_registry.retire': ({ policy }) => [`Retire the policy ${policy}, which then governs nothing.`],
  '_registry.upgrade': ({ version }) => [`Move the network to execution version ${version}.`],
  '_shards.upload': () => ["Upload another shard's origin, which does not link to it."],
  '_shards.create': (args) => creating(args as unknown as ShardArgs),
  '_shards.link': (args) => linking(args as unknown as ShardArgs),
  '_shards.unlink': ({ name }) => [`Unlink the shard ${name}, so that no later transaction spans both.`],
  '_proposals.approve': ({ id }) => [`Approve the proposal ${id}.`],
  '_proposals.reject': ({ id }) => [`Reject the proposal ${id}.`],
  '_proposals.cancel': ({ id }) => [`Cancel the proposal ${id}.`],
  '_ledger.commit': ({ writes }) => [`Write ${counted(writes.length, 'row')} directly, with no contract's method.`],
  '_ledger.backfill': ({ contract }) => [`Go on filling the new indexes of ${contract}.`],
}

function dataOf<Data>({ events }: Proposed['preview'], contract: string, name?: string): Data[] {
  return events.flatMap((event) =>
    event.contract === contract && (name ?? event.name) === event.name ? (event.data as Data) : [],
  )
}

export function deploymentsIn(preview: Proposed['preview']): Deployed[] {
  return dataOf(preview, '_registry', 'Deployed')
}

function warningsOf({ calls, preview }: Proposed): string[] {
  const lowerings = dataOf<CommitteeChange>(preview, '_members').flatMap(
    ({ f, t = f, previousF, previousT = previousF }) => [
      ...(f < previousF ? [`This lowers f, the faulty members tolerated, from ${previousF} to ${f}.`] : []),
      ...(t === 0 && previousT > 0 ? ['One node down would then halt the network.'] : []),
    ],
  )
  // The preview may be cut short, and the membership may change before the calls run.
  const mayLower = calls.some(({ contract, args }) => contract === '_members' && (args as Args).acceptLowerF)
  return lowerings.length === 0 && mayLower ? ['This is allowed to lower f, the faulty members tolerated.'] : lowerings
}

/** What the network would survive, if the calls change its size or its f. A proposal of 0.1.0 gives no t. */
export function toleranceAfter({ events }: Proposed['preview']): string[] {
  const change = events.findLast(({ contract, name }) => contract === '_members' && SIZE_EVENTS.includes(name))
  if (!change) return []
  const { n, f, t = f } = change.data as CommitteeChange
  return [`From then on, ${describeTolerance(n, { f, t })}`]
}

export function inPlainWords(proposal: Proposed): PlainWords {
  const { caller, calls, preview } = proposal
  const setting = { home: caller.slice(caller.indexOf('@') + 1), deployed: deploymentsIn(preview) }
  return {
    changes: [
      ...calls.flatMap(
        ({ contract, method, args }) => own(CHANGES, `${contract}.${method}`)?.(args as Args, setting) ?? [],
      ),
      ...toleranceAfter(preview),
      ...linkedCommittees(preview),
    ],
    warnings: [...warningsOf(proposal), ...trustIn(calls)],
  }
}

/** A preview is of a trial run, made when the calls were proposed. This says how much of it came true. */
export function standingOfPreview({ state }: Pick<Proposal, 'state'>): string {
  if (state === 'enacted') return 'As foreseen when it was proposed. The transaction that enacted it has what happened.'
  if (isOpen({ state })) return 'As foreseen when it was proposed. None of it has happened yet.'
  return `None of this happened: the proposal ended as ${state}.`
}

/** For a proposal that has ended with no count kept, whose `progress` therefore says nothing of how it ended. */
export const NO_COUNT = 'The release under which it ended kept its votes, but not their count or the rule.'

export function hasCount(proposal: Pick<Proposal, 'state' | 'countedAt'>): boolean {
  return isOpen(proposal) || proposal.countedAt !== undefined
}
