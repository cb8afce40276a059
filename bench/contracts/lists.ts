import { contract, method, query, t, table, type Table } from 'psephos/contract'

const key = t.int({ min: 0 })
const keys = t.array(key)

const read = (lists: Pick<Table<number[], number>, 'get'>, keys: readonly number[]): number[][] =>
  keys.map((key) => [...(lists.get(key) ?? [])])

/** A list shows the order of the transactions that appended to it, and a read shows how many came before it. */
export default contract({
  name: 'lists',
  state: { lists: table(t.array(t.int()), { key }) },
  methods: {
    /** Gives the lists at `reads` as they were before it appended. */
    append: method({ reads: keys, appends: keys, value: t.int() }, (ctx, { reads, appends, value }) => {
      const { lists } = ctx.state
      const seen = read(lists, reads)
      for (const key of appends) lists.put(key, [...(lists.get(key) ?? []), value])
      return seen
    }),
  },
  queries: {
    read: query({ reads: keys }, (ctx, { reads }) => read(ctx.state.lists, reads)),
  },
})
