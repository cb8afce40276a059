/** The replica's side of `system(…)`, which only built-in contracts reach. Their arguments come from users. */
import { GOVERNANCE, type SystemCalls } from '@psephos/contract/system'
import {
  checkValue,
  Committee,
  consentStatement,
  encode,
  decode,
  Malformed,
  memberStatement,
  membershipCodec,
  own,
  type Descriptor,
  type Member,
} from '@psephos/core'
import { isEnrollable, isSignedBy } from '@psephos/core/keys'
import type { Frame, CallScope } from '../calls/scope.js'
import { refusal } from '../failed.js'
import { HOST_COSTS } from '../limits.js'
import { revisionOf } from './revision.js'
import { install, retire, upload, uploaded } from './install.js'

const EPOCH_KEY = '!epoch'

const STRING: Descriptor = { type: 'string' }
const ANY: Descriptor = { type: 'unknown' }
const MEMBER: Descriptor = {
  type: 'object',
  fields: { name: { type: 'member' }, key: STRING, addresses: { type: 'array', of: STRING } },
}

function setCommittee({ state }: CallScope, members: readonly Member[]): void {
  const text = encode(membershipCodec, { members })
  try {
    decode(membershipCodec, text)
  } catch (error) {
    throw error instanceof Malformed ? refusal('INVALID_COMMITTEE', error.message) : error
  }
  state.put(EPOCH_KEY, text)
}

function committeeOf({ request: { committee }, state }: CallScope): ReturnType<SystemCalls['committee']> {
  const changed = state.get(EPOCH_KEY)
  const next = changed === undefined ? undefined : decode(membershipCodec, changed)
  const { epoch, members, faults, quorums } = next
    ? new Committee(committee.epoch, next.members, next.faults)
    : committee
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
    run: (scope, codes) =>
      install(scope, codes).map(({ code, manifest: { name, kind, version } }) => {
        scope.installed.push(name)
        return { name, kind, version, code }
      }),
  },
  retire: { argument: STRING, writes: true, run: retire },
  revision: { argument: STRING, run: revisionOf },
  needOfficers: { argument: ANY, writes: true, run: needOfficers },
  needNodesWith: { argument: { type: 'int' }, writes: true, run: needNodesWith },
  committee: { argument: ANY, run: committeeOf },
  setCommittee: { argument: { type: 'array', of: MEMBER }, writes: true, run: setCommittee },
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
}

export function systemCall({ scope, writable }: Frame, name: string, argument: unknown): unknown {
  const handler = own<Handlers[keyof Handlers]>(HANDLERS, name)
  if (!handler || (handler.writes && !writable))
    throw refusal('NOT_AVAILABLE', `system call ${name} is not available here`)
  checkValue(handler.argument, argument)
  return handler.run(scope, argument as never)
}
