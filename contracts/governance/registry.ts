/** Code. Any officer may upload it, which changes nothing; it goes live when a quorum of members approves. */
import { contract, method, query, t, table } from 'psephos/contract'
import { system } from '@psephos/contract/system'
import { needMembers, OFFICERS } from './authority.js'

const hash = t.string({ min: 64, max: 64 })

export default contract({
  name: '_registry',
  // The replica writes both tables, through `system`.
  state: {
    code: table(t.unknown(), { key: t.string() }),
    contracts: table(t.unknown(), { key: t.string() }),
  },
  methods: {
    upload: method({ artifact: t.unknown() }, (_, { artifact }) => system('upload', artifact), OFFICERS),

    deploy: method(
      { codes: t.array(hash) },
      (ctx, { codes }) => {
        needMembers(ctx)
        const installed = system('install', codes)
        for (const deployed of installed) ctx.emit('Deployed', deployed)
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
  },
  queries: {
    inspect: query({ code: hash }, (_, { code }) => system('inspect', code)),
  },
})
