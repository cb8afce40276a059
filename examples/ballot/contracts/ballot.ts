import { contract, fail, method, query, t, table } from 'psephos/contract'

const DAY_MS = 86_400_000
const DELEGATES = [{ role: 'delegate' }]

const title = t.string({ min: 1, max: 200 })
const choice = t.enum('yes', 'no')

export default contract({
  name: 'ballot',
  state: {
    motions: table(
      t.object({
        title,
        openedAt: t.number(),
        closesAt: t.number(),
        votes: t.array(t.object({ member: t.member(), by: t.user(), choice })),
      }),
      { key: t.string(), indexes: { openedAt: 'openedAt' } },
    ),
  },
  events: { Proposed: t.object({ motion: t.string() }), Voted: t.object({ motion: t.string() }) },

  methods: {
    propose: method(
      { title, days: t.int({ min: 1, max: 90 }) },
      (ctx, { title, days }) => {
        // The page checks this too, but anyone may call the contract without it.
        if (!/[^\s\p{Cf}]/u.test(title)) fail('BLANK_TITLE')
        ctx.state.motions.put(ctx.id, { title, openedAt: ctx.now, closesAt: ctx.now + days * DAY_MS, votes: [] })
        ctx.emit('Proposed', { motion: ctx.id })
        return ctx.id
      },
      { allow: DELEGATES },
    ),

    vote: method(
      { motion: t.string(), choice },
      (ctx, { motion, choice }) => {
        const { id: by, member } = ctx.caller
        const row = ctx.state.motions.get(motion) ?? fail('NO_SUCH_MOTION')
        if (ctx.now >= row.closesAt) fail('CLOSED')
        // A member can enrol any number of delegates, so votes are counted by member.
        if (row.votes.some((vote) => vote.member === member)) fail('MEMBER_HAS_VOTED')
        ctx.state.motions.put(motion, { ...row, votes: [...row.votes, { member, by, choice }] })
        ctx.emit('Voted', { motion })
      },
      { allow: DELEGATES },
    ),
  },

  queries: {
    motions: query({ after: t.optional(t.string()) }, (ctx, { after }) =>
      ctx.state.motions.by('openedAt').scan({ after, limit: 100 }),
    ),
  },
})
