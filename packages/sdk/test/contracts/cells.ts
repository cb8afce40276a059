import { contract, method, t, table } from 'psephos/contract'

/** Each script yields its reads, so that one text runs both in the contract and, awaiting them, in a client. */
export const SCRIPTS = {
  *readBoth(rows, group) {
    return [yield rows.get([group, 'x']), yield rows.get([group, 'y'])]
  },
  *setBoth(rows, group, n) {
    yield rows.put([group, 'x'], n)
    rows.put([group, 'y'], n)
  },
  *setBothBackwards(rows, group, n) {
    yield rows.put([group, 'y'], n)
    rows.put([group, 'x'], n)
  },
  *writeThenFail(rows, group) {
    rows.put([group, 'x'], -1)
    yield rows.get([group, 'y'])
    throw new Error('ROLLED_BACK')
  },
  *writeTwice(rows, group, n) {
    rows.put([group, 'x'], -1)
    yield rows.get([group, 'y'])
    rows.put([group, 'x'], n)
  },
  *writeXReadY(rows, group, n) {
    rows.put([group, 'x'], n)
    return yield rows.get([group, 'y'])
  },
  *writeYReadX(rows, group, n) {
    rows.put([group, 'y'], n)
    return yield rows.get([group, 'x'])
  },
  *increment(rows, group) {
    rows.put([group, 'x'], (yield rows.get([group, 'x'])) + 1)
  },
  *move(rows, group, n) {
    rows.put([group, 'x'], (yield rows.get([group, 'x'])) - n)
    rows.put([group, 'y'], (yield rows.get([group, 'y'])) + n)
  },
  leaveX: (rows, group) => leave(rows, group, 'x'),
  leaveY: (rows, group) => leave(rows, group, 'y'),
  *bookIfRoom(rows, group, n) {
    const isFree = (yield rows.scan({ prefix: [group, 'seat'] })).rows.length < 3
    if (isFree) rows.put([group, 'seat', n], 1)
    return isFree
  },
}

/** One of two may go off duty, if the other stays. */
function* leave(rows, group, who) {
  const [x, y] = yield* SCRIPTS.readBoth(rows, group)
  if (x + y === 2) rows.put([group, who], 0)
  return x + y === 2
}

export default contract({
  name: 'cells',
  state: { rows: table(t.int(), { open: true }) },
  methods: {
    run: method({ script: t.string(), group: t.string(), n: t.int() }, (ctx, { script, group, n }) => {
      const steps = SCRIPTS[script](ctx.state.rows, group, n)
      let step = steps.next()
      while (!step.done) step = steps.next(step.value)
      return step.value
    }),
  },
})
