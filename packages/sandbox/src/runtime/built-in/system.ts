/** The replica's side of `system(…)`, which only built-in contracts reach. Their arguments come from users. */
import { GOVERNANCE, type SystemCalls } from '@psephos/contract/system'
import {
  checkValue,
  Committee,
  consentStatement,
  encode,
  encodeValue,
  decode,
  faultsAfter,
  faultsOf,
  hashHex,
  Malformed,
  memberStatement,
  membershipCodec,
  mostLiars,
  own,
  type Descriptor,
  type Faults,
  type Member,
  type Membership,
} from '@psephos/core'
import { isEnrollable, isSignedBy } from '@psephos/core/keys'
import { originIn } from '@psephos/protocol/shards'
import type { Frame, CallScope } from '../calls/scope.js'
import { refusal } from '../failed.js'
import { HOST_COSTS } from '../limits.js'
import { revisionOf } from './revision.js'
import { install, retire, upload, uploaded } from './install.js'
import { checkOrigin, listShards, recordShard, refuseSharedKeys } from './shards.js'

const EPOCH_KEY = '!epoch'

const STRING: Descriptor = { type: 'string' }
const ANY: Descriptor = { type: 'unknown' }
const MEMBER: Descriptor = {
  type: 'object',
  fields: { name: { type: 'member' }, key: STRING, addresses: { type: 'array', of: STRING } },
}

const MEMBERS: Descriptor = { type: 'array', of: MEMBER }

function beginEpoch({ state }: CallScope, membership: Membership): void {
  const text = encode(membershipCodec, membership)
  try {
    decode(membershipCodec, text)
  } catch (error) {
    throw error instanceof Malformed ? refusal('INVALID_COMMITTEE', error.message) : error
  }
  state.put(EPOCH_KEY, text)
}

/** With any change that this transaction has made. */
function latestCommittee({ request: { committee }, state }: CallScope): Committee {
  const changed = state.get(EPOCH_KEY)
  const next = changed === undefined ? undefined : decode(membershipCodec, changed)
  return next ? new Committee(committee.epoch, next.members, next.faults) : committee
}

function faultsFor(n: number, f: number | undefined): Faults {
  const most = mostLiars(n)
  if (f === undefined || f <= most) return faultsOf(n, f)
  const problem = `f can be at most ${most} with ${n} member${n === 1 ? '' : 's'}: fewer than a third of them may lie`
  throw refusal('TOO_MANY_FAULTS', problem)
}

function setMembership(scope: CallScope, { members, f }: { members: readonly Member[]; f?: number }): void {
  checkValue(MEMBERS, members)
  const present = latestCommittee(scope)
  const n = members.length
  const newcomers = members.filter(({ key }) => !present.memberOf(key))
  if (newcomers.length > 0) refuseSharedKeys(scope, newcomers)
  // A new address or key is no vote on f.
  const kept = n === present.quorums.n ? present.statedFaults : faultsAfter(present.quorums.n, present.faults, n)
  beginEpoch(scope, { members, faults: f === undefined ? kept : faultsFor(n, f) })
}

function committeeOf(scope: CallScope): ReturnType<SystemCalls['committee']> {
  const { epoch, members, faults, quorums } = latestCommittee(scope)
  // As many members as can commit a transaction: any two such sets share an honest one.
  return { epoch, members: [...members], f: faults.f, quorum: quorums.commit }
}

function needOfficers({ demands }: CallScope, member: string | undefined): void {
  demands.add(GOVERNANCE, { kind: 'approvals', options: { role: 'officer', member } })
}

function needNodesWith(scope: CallScope, version: number): void {
  scope.nextVersion = version
  scope.demands.add(GOVERNANCE, { kind: 'quorum', threshold: scope.request.committee.quorums.live })
}

type Handlers = {
  [N in keyof SystemCalls]: {
    argument: Descriptor
    writes?: true
    run(scope: CallScope, argument: Parameters<SystemCalls[N]>[0]): ReturnType<SystemCalls[N]>
  }
}

const HANDLERS: Handlers = {
  upload: { argument: ANY, writes: true, run: upload },
  inspect: { argument: STRING, run: (scope, code) => uploaded(scope, code).manifest },
  install: {
    argument: { type: 'array', of: STRING, min: 1, max: 32 },
    writes: true,
    run(scope, codes) {
      const installed = install(scope, codes).map(({ code, manifest: { name, kind, version } }) => {
        scope.installed.push(name)
        return { name, kind, version, code }
      })
      // Only a proposal can wait for rows to be prepared. If no one else need approve it, it is approved at once.
      if (scope.unprepared && scope.demands.approvals.length === 0) needOfficers(scope, scope.caller.member)
      return installed
    },
  },
  retire: { argument: STRING, writes: true, run: retire },
  revision: { argument: STRING, run: revisionOf },
  needOfficers: { argument: ANY, writes: true, run: needOfficers },
  needNodesWith: { argument: { type: 'int' }, writes: true, run: needNodesWith },
  committee: { argument: ANY, run: committeeOf },
  faults: { argument: ANY, run: (scope) => latestCommittee(scope).faults },
  faultsFor: { argument: ANY, run: (_, { n, f }) => faultsFor(n, f) },
  setMembership: { argument: ANY, writes: true, run: setMembership },
  setCommittee: { argument: MEMBERS, writes: true, run: (scope, members) => beginEpoch(scope, { members }) },
  isStrongKey: {
    argument: STRING,
    run({ fuel }, key) {
      fuel.charge(HOST_COSTS.keyCheck)
      return isEnrollable(key)
    },
  },
  hasAgreed: {
    argument: ANY,
    writes: true,
    run({ fuel, request }, { id, key, consent, encryptionKey, nodeKey }) {
      fuel.charge(HOST_COSTS.keyCheck)
      const place = nodeKey === undefined ? { genesisHash: request.network! } : { nodeKey }
      return isSignedBy(key, consentStatement(place, id, encryptionKey), consent)
    },
  },
  hasSignedMember: {
    argument: ANY,
    run({ fuel }, member) {
      fuel.charge(HOST_COSTS.keyCheck)
      return isSignedBy(member.key, memberStatement(member), member.signature)
    },
  },
  digest: { argument: ANY, run: (_, value) => hashHex(`value ${encodeValue(value)}`) },
  shards: { argument: ANY, run: listShards },
  shardOrigin: { argument: STRING, run: ({ state }, network) => originIn(state, network)! },
  checkOrigin: { argument: ANY, writes: true, run: checkOrigin },
  recordShard: {
    argument: ANY,
    writes: true,
    run: (scope, record) => recordShard(scope, record, latestCommittee(scope).members),
  },
}

export function systemCall({ scope, writable }: Frame, name: string, argument: unknown): unknown {
  const handler = own<Handlers[keyof Handlers]>(HANDLERS, name)
  if (!handler || (handler.writes && !writable))
    throw refusal('NOT_AVAILABLE', `system call ${name} is not available here`)
  checkValue(handler.argument, argument)
  return handler.run(scope, argument as never)
}
