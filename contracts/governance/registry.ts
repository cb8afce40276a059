/** Code. Any officer may upload it, which changes nothing; it goes live when a quorum of members approves. */
import { contract, method, query, t, table } from 'psephos/contract'
import { refuse, system } from '@psephos/contract/system'
import { needMembers, OFFICERS, THE_LEDGER } from './authority.js'

interface ContractRecord {
  version: number
  code: string
  policies: { code: string }[]
}

const hash = t.string({ min: 64, max: 64 })
const codes = t.array(hash, { max: 32 })

export default contract({
  name: '_registry',
  state: {
    /** Under `execution`, the execution version. */
    network: table(t.int(), { key: t.string(), read: 'everyone' }),
    // The replica itself writes the rest.
    code: table(t.unknown(), { key: t.string() }),
    contracts: table(t.unknown(), { key: t.string() }),
    upgrades: table(t.unknown(), { key: t.string() }),
    jobs: table(t.unknown(), { key: t.string() }),
    jobsByState: table(t.unknown(), { key: t.tuple(t.string(), t.int(), t.string()) }),
    jobFamilies: table(t.unknown(), { key: t.string() }),
  },
  methods: {
    upload: method({ artifact: t.unknown() }, (_, { artifact }) => system('upload', artifact), OFFICERS),

    deploy: method(
      { codes },
      (ctx, { codes }) => {
        needMembers(ctx)
        const before = new Map(
          codes.map((code) => [
            code,
            ctx.state.contracts.get(system('inspect', code).name) as ContractRecord | undefined,
          ]),
        )
        const installed = system('install', codes)
        for (const deployed of installed) {
          const old = before.get(deployed.code)
          ctx.emit('Deployed', old ? { ...deployed, replaces: { version: old.version, code: old.code } } : deployed)
        }
        return installed
      },
      OFFICERS,
    ),

    retire: method(
      { policy: t.string() },
      (ctx, { policy }) => {
        needMembers(ctx)
        system('retire', policy)
        ctx.emit('Retired', { policy })
      },
      OFFICERS,
    ),

    upgrade: method(
      { version: t.int() },
      (ctx, { version }) => {
        needMembers(ctx)
        const present = ctx.state.network.get('execution')!
        if (version <= present) refuse('NOT_AN_UPGRADE', `the network already has execution version ${present}`)
        system('needNodesWith', version)
        ctx.state.network.put('execution', version)
        ctx.emit('Upgraded', { version })
      },
      OFFICERS,
    ),

    found: method({ version: t.int() }, (ctx, { version }) => ctx.state.network.put('execution', version), THE_LEDGER),
  },
  queries: {
    /** Those of these uploads that are not deployed, or are policies that have been retired. */
    notLive: query({ codes }, (ctx, { codes }) => {
      const recordOf = (name: string) => ctx.state.contracts.get(name) as ContractRecord | undefined
      return codes.filter((code) => {
        const { name, governs } = system('inspect', code)
        const isAttached = (contract: string) => recordOf(contract)?.policies.some((policy) => policy.code === code)
        return recordOf(name)?.code !== code || !governs.every(isAttached)
      })
    }),

    inspect: query({ code: hash }, (_, { code }) => system('inspect', code)),
  },
})
