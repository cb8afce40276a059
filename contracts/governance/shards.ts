/** Founds other shards and links to them. A quorum of members decides each, as it does a change of membership. */
import { contract, method, query, t } from 'psephos/contract'
import { refuse, system } from '@psephos/contract/system'
import { needMembers, OFFICERS } from './authority.js'
import { addresses, checkAddresses, membersWith } from './committee.js'
import { checkShardName, hash, link, originText, shardName as name, uploadedOrigin } from './links.js'
import { basisOf, foundersOn, hasMembers, planOfCaller, state, usersNamed } from './plans.js'
import { consent } from './users.js'

const FIRST_USERS = 1000
const OPEN_PLANS = 256

const NODES = { allow: [{ role: 'node' }] }
const OVERSEERS = { allow: [{ role: 'officer' }, { role: 'auditor' }, { role: 'node' }] }

export default contract({
  name: '_shards',
  state,
  methods: {
    /** Checks and stores an origin, which changes nothing. `own` has this shard's genesis, for its timing. */
    upload: method(
      { origin: originText, own: originText },
      (ctx, { origin, own }) => {
        const id = system('digest', origin)
        if (!ctx.state.origins.has(id))
          ctx.state.origins.put(id, { text: origin, ...system('checkOrigin', { origin, own }) })
        return id
      },
      { allow: [{ role: 'officer' }, { role: 'node' }] },
    ),

    /** `genesisHash` is there for those who approve it to see. */
    link: method(
      { name, genesisHash: hash, origin: hash, mayBeHome: t.boolean() },
      (ctx, { name, genesisHash, origin: id, mayBeHome }) => {
        needMembers(ctx)
        const origin = uploadedOrigin(ctx, id)
        if (origin.genesisHash !== genesisHash) refuse('INVALID_ORIGIN', `that is not the origin of ${genesisHash}`)
        if (ctx.state.plans.has(name)) refuse('NAME_IN_USE', `a shard named ${name} is being founded`, { name })
        return link(ctx, name, origin, mayBeHome)
      },
      OFFICERS,
    ),

    /** It also calls off a shard that has not been founded yet. */
    unlink: method(
      { name },
      (ctx, { name }) => {
        needMembers(ctx)
        const linked = system('shards').links.filter(({ isLinked }) => isLinked)
        const record = linked.find((link) => link.name === name)
        if (record) system('recordShard', { ...record, isLinked: false })
        else if (ctx.state.plans.has(name)) ctx.state.plans.delete(name)
        else {
          const known = linked.map(({ name }) => name).join(', ') || 'none'
          refuse('UNKNOWN_SHARD', `no linked shard is named ${name}; linked are: ${known}`, { name })
        }
        ctx.emit('Unlinked', { name, genesisHash: record?.genesisHash })
      },
      OFFICERS,
    ),

    /** It replaces an earlier plan of that name. Each of the members must agree, as it takes their people along. */
    create: method(
      {
        name,
        members: t.array(t.member(), { min: 1, max: 256 }),
        faults: t.optional(t.int({ min: 0 })),
        users: t.optional(t.array(t.user(), { max: FIRST_USERS })),
        mayBeHome: t.optional(t.boolean()),
      },
      (ctx, { name, members: given, faults, users = [], mayBeHome = false }) => {
        checkShardName(name)
        const members = [...new Set(given)].sort()
        for (const member of members) {
          membersWith(member)
          needMembers(ctx, member)
        }
        const known = new Set(usersNamed(ctx, users).flatMap(({ id, member }) => (members.includes(member) ? id : [])))
        const id = users.find((user) => !known.has(user))
        if (id) refuse('UNKNOWN_USER', `${id} is not an enrolled user of one of ${name}'s members`, { id })
        if (!ctx.state.plans.has(name) && ctx.state.plans.scan({ limit: OPEN_PLANS }).rows.length === OPEN_PLANS)
          refuse('TOO_MANY_SHARDS', `at most ${OPEN_PLANS} shards may wait to be founded`)
        const tolerated = system('faultsFor', { n: members.length, f: faults })
        const founders = members.map((member) => ({ name: member }))
        ctx.state.plans.put(name, { name, members: founders, f: tolerated.f, users, mayBeHome, timeMs: ctx.now })
        const planned = { name, members, mayBeHome, ...tolerated }
        ctx.emit('Planned', planned)
        return planned
      },
      OFFICERS,
    ),

    /** A member's node announces its node in the new shard. `parent` is this shard's own origin. */
    announce: method(
      { name, key: t.string({ max: 200 }), consent, addresses, parent: hash },
      (ctx, { name, key, consent, addresses, parent }) => {
        const { member } = ctx.caller
        const plan = planOfCaller(ctx, name)
        const committee = system('committee')
        const origin = uploadedOrigin(ctx, parent)
        const isPresent = origin.epoch === committee.epoch && origin.f === committee.f
        if (!origin.isOwn || !isPresent || !hasMembers(origin, committee.members))
          refuse('STALE_PLAN', "parent is not this shard's origin as of the present epoch")

        checkAddresses(addresses)
        const others = plan.members.flatMap(({ name, node }) => (node && name !== member ? { name, ...node } : []))
        for (const other of [...committee.members, ...others]) {
          const address = addresses.find((one) => other.addresses.includes(one))
          if (address) refuse('INVALID_ADDRESS', `a node of ${other.name} is at ${address}: give another`, { address })
        }
        if (!ctx.state.announced.has([name, member, key])) {
          const hasAgreed = system('hasAgreed', { id: `node@${member}`, key, consent })
          ctx.call('_identity', 'reserveKey', { member, key, hasAgreed })
          ctx.state.announced.add([name, member, key])
        }
        // What anyone has confirmed was derived without it.
        const members = plan.members.map(({ name, node }) => ({
          name,
          node: name === member ? { key, addresses } : node,
        }))
        ctx.state.plans.put(name, { ...plan, members, parent })
      },
      NODES,
    ),

    /**
     * A member's node says which genesis it has derived. The committee and the timing are checked here. For the state
     * there is the word of every member of the new shard, so the link is made only when all have said the same.
     */
    confirm: method(
      { name, basis: hash, origin: hash },
      (ctx, { name, basis: derivedFrom, origin: id }) => {
        const plan = planOfCaller(ctx, name)
        const basis = basisOf(ctx, plan)
        if (!basis || system('digest', basis) !== derivedFrom)
          return refuse('STALE_PLAN', `the nodes or the people of ${name} have changed since that was derived`)
        const origin = uploadedOrigin(ctx, id)
        if (origin.epoch !== 0 || origin.f !== plan.f || !hasMembers(origin, basis.members))
          refuse('INVALID_ORIGIN', `that genesis has another committee than was voted for and announced`)

        const members = foundersOn(plan, derivedFrom).map((one) =>
          one.name === ctx.caller.member ? { ...one, confirmed: id } : one,
        )
        const next = { ...plan, members, confirmedBasis: derivedFrom }
        if (members.some(({ confirmed }) => confirmed !== id)) return ctx.state.plans.put(name, next)
        link(ctx, name, origin, plan.mayBeHome)
        ctx.state.plans.delete(name)
        ctx.state.founded.put(name, { plan: { ...next, genesisHash: origin.genesisHash }, basis })
      },
      NODES,
    ),
  },
  queries: {
    list: query({}, () => {
      const { name, links } = system('shards')
      return { name, links: links.map((link) => ({ ...link, origin: system('shardOrigin', link.genesisHash) })) }
    }),

    /** The shards that wait for their members to join. */
    plans: query({}, (ctx) => ctx.state.plans.scan({ limit: OPEN_PLANS }).rows.map(({ value }) => value), OVERSEERS),

    plan: query(
      { name },
      (ctx, { name }) => {
        const founded = ctx.state.founded.get(name)
        const plan = founded?.plan ?? ctx.state.plans.get(name)
        const basis = plan && (founded?.basis ?? basisOf(ctx, plan))
        if (!plan || !basis) return plan
        const digest = system('digest', basis)
        return {
          ...plan,
          members: foundersOn(plan, digest),
          basis,
          digest,
          parentOrigin: ctx.state.origins.get(plan.parent!)!.text,
        }
      },
      OVERSEERS,
    ),
  },
})
