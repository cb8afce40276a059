import { contract, method, query, t } from 'psephos/contract'

/** Calls whatever it is told to, as its caller. */
export default contract({
  name: 'errand',
  methods: {
    run: method(
      { contract: t.string(), method: t.string(), args: t.unknown(), approving: t.optional(t.string()) },
      (ctx, call) => ctx.call(call.contract, call.method, call.args),
    ),
    ping: method({}, () => 'pong'),
  },
  queries: { roles: query({}, (ctx) => ctx.caller.roles) },
})
