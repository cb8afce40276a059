/** Ways for code to go on after a failure, and the reason that the call must end with all the same. */
export const SWALLOWED = {
  caught: [`try { fail('NO', { n: 1n }) } catch {}`, 'NO'],
  finallyReturns: [`try { fail('NO') } finally { return }`, 'NO'],
  replaced: [`try { fail('NO') } catch { fail('OTHER') }`, 'NO'],
  asyncCallback: [`[1].forEach(async () => { fail('NO') })`, 'NO'],
  executor: [`new Promise(() => fail('NO'))`, 'NO'],
  generator: [`(function* () { try { fail('NO') } finally { yield } })().next()`, 'NO'],
  getter: [`try { ctx.state.rows.put('b', { get a() { return fail('NO') } }) } catch {}`, 'NO'],
  serialised: [`try { JSON.stringify({ toJSON: () => fail('NO') }) } catch {}`, 'NO'],
  badData: [`try { fail('NO', new Map()) } catch {}`, 'INVALID_VALUE'],
  asyncThrow: [`[1].forEach(async () => { throw new Error('lost') })`, 'EXCEPTION'],
  rejection: [`Promise.reject(new Error('lost')).catch(() => {})`, 'EXCEPTION'],
  afterAwait: [`[1].forEach(async () => { await 0; fail('NO') })`, 'EXCEPTION'],
  callback: [`Promise.resolve().then(() => ctx.state.rows.put('b', 1))`, 'EXCEPTION'],
}

const cases = Object.entries(SWALLOWED).map(([name, [code]]) => `${name}() { ${code} }`)

/** `act(ctx, how)` runs one of them. */
export const ACT = `const act = (ctx, how) => { ({ ${cases.join(',\n')},
  harmless() { [1].forEach(async () => {}); try { throw new Error() } catch {} },
  formats() { try { (1234.5).toLocaleString('de') } catch {} } })[how]() };`

export const SWALLOWER = `${ACT}
export default contract({
  name: 'swallower',
  state: { rows: table(t.unknown()) },
  methods: { go: method({ how: t.string() }, (ctx, { how }) => { ctx.state.rows.put('a', 1); act(ctx, how); ctx.emit('Went', {}) }) },
  queries: { look: query({ how: t.string() }, (ctx, { how }) => act(ctx, how)) },
})`

/** A top level that 0.1.0 let pass. */
export const CARELESS_TOP = `try { fail('NO') } catch {}
(1).toLocaleString(); try { new URL('a') } catch {} Promise.reject(1); Promise.resolve().then(() => {});`
