import { contract, method, query, t, table } from 'psephos/contract'

const key = t.int({ min: 0 })

/** Each burst of calls has rows of its own, so that a call which is late cannot count for the next. */
export default contract({
  name: 'bursts',
  state: { counts: table(t.int(), { key }) },
  methods: {
    increment: method({ key }, ({ state: { counts } }, { key }) => counts.put(key, (counts.get(key) ?? 0) + 1)),
  },
  queries: {
    sum: query({ from: key, count: t.int({ min: 1, max: 1000 }) }, ({ state: { counts } }, { from, count }) => {
      let sum = 0
      for (let key = from; key < from + count; key++) sum += counts.get(key) ?? 0
      return sum
    }),
  },
})
