import { contract, fail, method, t, table, type Context, type Infer } from 'psephos/contract'
import { LEDGER, system } from '@psephos/contract/system'

const roles = t.array(t.string({ min: 1, max: 64 }), { max: 32 })
const newUser = t.object({ name: t.string(), key: t.string(), roles: t.optional(roles) })

/** The replica reads `id`, `roles` and `revoked` from both tables itself. */
const state = {
  keys: table(t.object({ id: t.user(), roles, revoked: t.optional(t.boolean()) }), { key: t.string() }),
  users: table(t.object({ id: t.user(), roles, key: t.string(), revoked: t.optional(t.boolean()) }), { key: t.user() }),
}

function enrol(ctx: Context<typeof state>, member: string, { name, key, roles = [] }: Infer<typeof newUser>): void {
  const { keys, users } = ctx.state
  const id = `${name}@${member}`
  if (name === 'node' || roles.includes('node')) fail('RESERVED_NAME', { id })
  if (!system('isStrongKey', key)) fail('INVALID_KEY', { id })
  if (users.has(id)) fail('USER_EXISTS', { id })
  if (keys.has(key)) fail('KEY_IN_USE', { id })
  keys.put(key, { id, roles })
  users.put(id, { id, roles, key })
}

export default contract({
  name: '_identity',
  state,
  methods: {
    found: method(
      { member: t.member(), users: t.array(newUser) },
      (ctx, { member, users }) => users.forEach((user) => enrol(ctx, member, user)),
      { allow: (ctx) => ctx.via === LEDGER },
    ),
    add: method(
      { users: t.array(newUser) },
      (ctx, { users }) => users.forEach((user) => enrol(ctx, ctx.caller.member, user)),
      { allow: [{ role: 'officer' }] },
    ),
  },
})
