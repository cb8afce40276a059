/** The committee. Each change starts an epoch, which pauses everyone's commits, so each needs a quorum of members. */
import { contract, method, query, t, type Context } from 'psephos/contract'
import { refuse, system, type CommitteeMember } from '@psephos/contract/system'
import { boardsOf, needMembers, OFFICERS, type Asker } from './authority.js'
import { addresses, checkAddresses, membersWith } from './committee.js'
import { agreedKey, consent, majorityOf } from './users.js'

const name = t.member()
const key = t.string({ max: 200 })
/** How many members may lie. */
const faults = t.int({ min: 0 })

type Next = { members: readonly CommitteeMember[]; f?: number }

const OWN_OFFICERS = {
  allow: ({ caller }: Asker, args: { name: string }) => caller.member === args.name && caller.roles.includes('officer'),
}

/** `next.f` is what the members have asked to tolerate, if they have. */
function install(ctx: Context, event: string, member: string | undefined, next: Next) {
  const { f: previousF, t: previousT } = system('faults')
  system('setMembership', next)
  const { epoch, members } = system('committee')
  const change = { member, epoch: epoch + 1, n: members.length, ...system('faults'), previousF, previousT }
  ctx.emit(event, change)
  return change
}

function update(ctx: Context, event: string, member: string, fields: Partial<CommitteeMember>) {
  const members = membersWith(member).map((old) => (old.name === member ? { ...old, ...fields } : old))
  return install(ctx, event, member, { members })
}

export default contract({
  name: '_members',
  methods: {
    add: method(
      {
        name,
        key,
        addresses,
        officers: t.array(t.object({ name: t.string(), ...agreedKey }), { min: 1 }),
        threshold: t.optional(t.int({ min: 1 })),
        /** The node key's, on all of the above. */
        signature: consent,
        faults: t.optional(faults),
      },
      (ctx, { name, key, addresses, officers, threshold = majorityOf(officers.length), signature, faults }) => {
        needMembers(ctx)
        checkAddresses(addresses)
        ctx.call('_identity', 'admit', { member: name, officers, threshold, nodeKey: key })
        const people = officers.map((officer) => ({ name: officer.name, key: officer.key }))
        const hasAgreed = system('hasSignedMember', { name, key, addresses, officers: people, threshold, signature })
        ctx.call('_identity', 'reserveKey', { member: name, key, hasAgreed })
        const members = [...system('committee').members, { name, key, addresses }]
        return install(ctx, 'MemberAdded', name, { members, f: faults })
      },
      OFFICERS,
    ),

    /** `acceptLowerF` is part of what the others approve, so neither f nor t falls without their having seen it. */
    remove: method(
      { name, acceptLowerF: t.optional(t.boolean()), faults: t.optional(faults) },
      (ctx, { name, acceptLowerF, faults }) => {
        needMembers(ctx)
        const others = membersWith(name).filter((member) => member.name !== name)
        if (others.length === 0) refuse('LAST_MEMBER', `${name} is the only member`)
        const change = install(ctx, 'MemberRemoved', name, { members: others, f: faults })
        const { n, f, previousF, previousT } = change
        const losses = [
          ...(f < previousF ? [`f would fall from ${previousF} to ${f}`] : []),
          ...(change.t === 0 && previousT > 0 ? ['one node down would halt the network'] : []),
        ]
        if (losses.length === 0 || acceptLowerF) return change
        return refuse('LOWERS_F', `with ${n} members, ${losses.join(', and ')}`, change)
      },
      OFFICERS,
    ),

    setFaults: method(
      { faults },
      (ctx, { faults }) => {
        needMembers(ctx)
        const change = install(ctx, 'FaultsSet', undefined, { members: system('committee').members, f: faults })
        if (change.f !== change.previousF || change.t !== change.previousT) return change
        return refuse('NO_CHANGE', `the network already has f = ${faults}`)
      },
      OFFICERS,
    ),

    setAddress: method(
      { name, addresses },
      (ctx, { name, addresses }) => {
        needMembers(ctx, name)
        checkAddresses(addresses)
        return update(ctx, 'AddressSet', name, { addresses })
      },
      OWN_OFFICERS,
    ),

    rotateNodeKey: method(
      { name, key, consent },
      (ctx, { name, key, consent }) => {
        needMembers(ctx, name)
        const hasAgreed = system('hasAgreed', { id: `node@${name}`, key, consent })
        ctx.call('_identity', 'reserveKey', { member: name, key, hasAgreed })
        return update(ctx, 'NodeKeyRotated', name, { key })
      },
      OWN_OFFICERS,
    ),
  },
  queries: {
    committee: query({}, (ctx) => {
      const committee = system('committee')
      const boards = boardsOf(ctx)
      const members = committee.members.map((member, index) => {
        const { officers, threshold } = boards[index]!
        return { ...member, officers, threshold }
      })
      return { ...committee, ...system('faults'), members }
    }),
  },
})
