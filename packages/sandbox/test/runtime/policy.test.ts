import { beforeAll, describe, expect, test } from '@jest/globals'
import { approve, defineVoter, reject } from '@psephos/contract'
import { decode, encode, isRuleMet, ruleCodec } from '@psephos/core'
import { build, genesisWith, openLedger } from './harness.js'

const VAULT = `export default contract({ name: 'vault', state: { held: table(t.int()), total: counter() },
  methods: { put: method({ value: t.int(), law: t.optional(t.string()), say: t.optional(t.string()) }, (ctx, { value }) => {
    ctx.state.held.put('a', -1)
    ctx.state.held.put('a', value)
    ctx.state.total.add('all', value)
    ctx.emit('Put', value)
  }) },
  queries: { held: query({}, (ctx) => ctx.state.held.get('a'), { allow: [] }) } })`

/** Each call names the law and the opinion to try on it. */
const RULES = `export default policy({ name: 'rules', governs: ['vault'], state: { calls: table(t.int()) },
  settings: { secret: t.string() },
  require: (ctx, tx) => eval(tx.args.law),
  vote: (ctx, tx) => (tx.args.say ? eval(tx.args.say) : approve()) })
Object.assign(globalThis, { all, any, approvals, approve, atLeast, forbid, majority, members, parties, reject, unanimous, weighted })`

let genesis
beforeAll(async () => {
  genesis = await genesisWith(await Promise.all([VAULT, RULES].map(build)))
})

async function openVault(options = {}) {
  const logged = []
  const log = { info: (fields) => logged.push(fields), warn: (fields) => logged.push(fields) }
  const ledger = await openLedger(genesis, { settings: { rules: { secret: 'watch list' } }, log, ...options })
  return { ...ledger, logged, put: (args, id) => ledger.call('alice@acme', 'vault.put', { value: 1, ...args }, id) }
}

/** The smallest sets of members that meet a rule, by their initials. */
function quorumsOf(rule) {
  const names = { a: 'acme', g: 'globex', i: 'initech' }
  const sent = decode(ruleCodec, encode(ruleCodec, rule))
  const met = ['', 'a', 'g', 'i', 'ag', 'ai', 'gi', 'agi'].filter((set) =>
    isRuleMet(sent, new Set([...set].map((initial) => names[initial]))),
  )
  return met.filter(
    (set) => !met.some((other) => other !== set && [...other].every((initial) => set.includes(initial))),
  )
}

describe('require', () => {
  test.each([
    ["members('acme', 'globex')", ['ag']],
    ["parties(tx.caller, 'carol@initech', 'dan@initech')", ['ai']],
    ['atLeast(2)', ['ag', 'ai', 'gi']],
    ["atLeast(2, ['acme', 'acme', 'globex', 'gone'])", ['ag']],
    ['majority()', ['ag', 'ai', 'gi']],
    ['unanimous()', ['agi']],
    ['weighted(3, { acme: 2, globex: 1, initech: 1 })', ['ag', 'ai']],
    ["any('acme', all('globex', members('initech')))", ['a', 'gi']],
  ])('%s', async (law, quorums) => {
    expect(quorumsOf((await openVault()).put({ law }).rule)).toEqual(quorums)
  })

  test("every call's rule must be met", async () => {
    const { batch } = await openVault()
    const calls = ["members('acme')", "any('globex', 'initech')", "members('acme')"].map((law) => [
      'vault.put',
      { value: 1, law },
    ])
    expect(quorumsOf(batch('alice@acme', calls).rule)).toEqual(['ag', 'ai'])
  })

  test.each([
    ["members('acme', 'gone')", 'RULE_UNSATISFIABLE'],
    ['members([])', 'RULE_UNSATISFIABLE'],
    ['atLeast(1, [])', 'RULE_UNSATISFIABLE'],
    ['atLeast(4)', 'RULE_UNSATISFIABLE'],
    ["approvals({ role: 'officer', count: 4 })", 'RULE_UNSATISFIABLE'],
    ['atLeast(0)', 'INVALID_VALUE'],
    ['weighted(1, { acme: -1 })', 'INVALID_VALUE'],
    ['members(undefined)', 'INVALID_VALUE'],
    ["any('acme', approvals({ role: 'officer' }))", 'INVALID_VALUE'],
    ["approvals({ role: 'officer', expiresIn: 'soon' })", 'INVALID_VALUE'],
    ["Array(8).fill().reduce((rule) => all(rule), 'acme')", 'INVALID_VALUE'],
    ['false', 'INVALID_VALUE'],
    ["reject('no')", 'INVALID_VALUE'],
    ['tx.nothing.here', 'EXCEPTION'],
    ['ctx.settings', 'NOT_AVAILABLE'],
    ["ctx.table('vault', 'held').put('a', 0)", 'READ_ONLY'],
    ["ctx.call('vault', 'put', { value: 0 })", 'READ_ONLY'],
  ])('%s forbids', async (law, reason) => {
    expect((await openVault()).put({ law })).toMatchObject({ kind: 'forbidden', reason, rule: null, writes: [] })
  })

  test("sees one call's net writes, with the values from before and after that call", async () => {
    const { batch, put } = await openVault()
    put({ value: 5 })
    const law = "forbid('SHOW', { writes: tx.writes, events: tx.events, held: ctx.query('vault', 'held') })"
    expect(
      batch('alice@acme', [
        ['vault.put', { value: 6 }],
        ['vault.put', { value: 7, law }],
      ]).data,
    ).toEqual({
      writes: [
        { contract: 'vault', table: 'held', key: 'a', kind: 'put', before: 6, after: 7 },
        { contract: 'vault', table: 'total', key: 'all', kind: 'add', added: 7n, before: 11n, after: 18n },
      ],
      events: [{ contract: 'vault', name: 'Put', data: 7 }],
      held: 7,
    })
  })

  test("only a write's before, or a counter's after, is a read", async () => {
    const { put } = await openVault()
    const reads = (args) => put(args).reads.filter((key) => key.startsWith('vault/'))
    expect(reads({ law: 'void [tx.writes[0].after, tx.writes[1].added]' })).toEqual([])
    expect(reads({ law: 'void tx.writes[0].before' })).toEqual(["vault/held/'a"])
    expect(reads({ law: 'void tx.writes[1].after' })).toEqual(["vault/total/'all"])
    expect(reads({ say: '(tx.writes[0].before, approve())' })).toEqual([])
  })

  test('may keep state of its own', async () => {
    const { put } = await openVault()
    const law =
      "const n = (ctx.state.calls.get('n') ?? 0) + 1; ctx.state.calls.put('n', n); n > 2 ? forbid('ENOUGH') : undefined"
    expect([1, 2, 3].map(() => put({ law }).reason)).toEqual([undefined, undefined, 'ENOUGH'])
  })
})

describe('vote', () => {
  test('sees its member, the effects, and the state from before', async () => {
    const { put } = await openVault({ member: 'globex' })
    put({ value: 5 })
    const say =
      "reject([ctx.member, tx.writes[0].before, tx.writes[0].after, ctx.table('vault', 'held').get('a')].join())"
    expect(put({ value: 6, say }).vote.reason).toBe('globex,5,6,5')
  })

  test.each(["reject('no', { private: ctx.settings.secret })", 'throw new Error(ctx.settings.secret)'])(
    'keeps what is private in the log: %s',
    async (say) => {
      const { put, logged } = await openVault()
      const { vote } = put({ say })
      expect(vote.verdict).toBe('reject')
      expect(vote.reason).not.toMatch(/watch list/)
      expect(JSON.stringify(logged)).toMatch(/watch list/)
    },
  )

  test.each(['undefined', 'true', 'for (;;);', "ctx.state.calls.put('n', 1), approve()", "reject('x'.repeat(5000))"])(
    'rejects on %s',
    async (say) => {
      const { type, vote } = (await openVault()).put({ say })
      expect([type, vote.verdict]).toEqual(['returned', 'reject'])
      expect(vote.reason.length).toBeLessThanOrEqual(2000)
    },
  )

  test('rejects until required settings are given', async () => {
    expect((await openVault({ settings: {} })).put().vote.reason).toMatch(/settings for rules are missing/)
  })
})

describe('a voter', () => {
  async function answerOf(check, timeoutMs = 30_000) {
    const vault = await openVault({
      voters: [defineVoter({ name: 'sanctions', governs: ['vault'], timeoutMs, check })],
    })
    const { vote } = vault.put({}, 'aa')
    expect(vote.verdict).toBe('pending')
    await new Promise((resume) => vote.onAnswer(resume))
    return { ...vault, vote: vault.put({}, 'aa').vote }
  }

  test('is asked once for each intent', async () => {
    const asked = []
    const { vote, put } = await answerOf(
      async (tx, { id }) => (asked.push([id, tx.caller.id, tx.args, tx.events.length]), approve()),
    )
    expect([vote, put({}, 'aa').vote]).toEqual([{ verdict: 'approve' }, { verdict: 'approve' }])
    expect(asked).toEqual([['aa', 'alice@acme', { value: 1 }, 1]])
    expect(put({}, 'bb').vote.verdict).toBe('pending')
  })

  test.each([
    [() => reject('listed'), 'listed'],
    [() => Promise.reject(new Error('password')), 'sanctions failed, and gave no answer'],
    [() => undefined, 'sanctions returned neither approve() nor reject(reason)'],
  ])('fails closed %#', async (check, reason) => {
    expect((await answerOf(check)).vote).toEqual({ verdict: 'reject', reason })
  })

  test('that does not answer is aborted, and rejects', async () => {
    let signal
    const { vote } = await answerOf((_, ctx) => new Promise(() => (signal = ctx.signal)), 5)
    expect([vote.reason, signal.aborted]).toEqual(['sanctions gave no answer within 5 ms', true])
  })
})
