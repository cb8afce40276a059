import assert from 'node:assert/strict'

/** A transaction or a query that was answered. It read first, and then appended its `id` to each of `appends`. */
export interface Operation {
  readonly id: number
  readonly reads: readonly number[]
  /** The list that it saw at each of `reads`. */
  readonly seen: readonly (readonly number[])[]
  readonly appends: readonly number[]
}

/** The final list at each key. */
type Lists = readonly (readonly number[])[]
/** For each operation, those that any serial order must put after it. */
type Graph = Map<number, number[]>

function checkAppends(history: readonly Operation[], lists: Lists): void {
  const acknowledged = lists.map(() => new Set<number>())
  for (const { id, appends } of history) for (const key of appends) acknowledged[key]!.add(id)
  lists.forEach((list, key) => {
    const missing = acknowledged[key]!
    assert.equal(new Set(list).size, list.length, `list ${key} has an append twice: ${list}`)
    for (const id of list) assert.ok(missing.delete(id), `list ${key} has ${id}, which was not acknowledged`)
    assert.equal(missing.size, 0, `list ${key} lost ${[...missing]}`)
  })
}

function dependencies(history: readonly Operation[], lists: Lists): Graph {
  const graph: Graph = new Map(history.map(({ id }) => [id, []]))
  for (const list of lists) list.slice(1).forEach((id, at) => graph.get(list[at]!)!.push(id))
  for (const { id, reads, seen } of history)
    reads.forEach((key, at) => {
      const [list, part] = [lists[key]!, seen[at]!]
      assert.deepEqual(part, list.slice(0, part.length), `${id} read what list ${key} never held`)
      const [lastSeen, firstUnseen] = [part.at(-1), list[part.length]]
      if (lastSeen !== undefined) graph.get(lastSeen)!.push(id)
      if (firstUnseen !== undefined && firstUnseen !== id) graph.get(id)!.push(firstUnseen)
    })
  return graph
}

/** Takes operations that wait for no other until none is left. Any that remain are in a cycle, or after one. */
function checkAcyclic(graph: Graph): void {
  const waits = new Map<number, number>()
  for (const later of graph.values()) for (const id of later) waits.set(id, (waits.get(id) ?? 0) + 1)
  const order = [...graph.keys()].filter((id) => !waits.has(id))
  for (const id of order)
    for (const next of graph.get(id)!) {
      const left = waits.get(next)! - 1
      if (left > 0) waits.set(next, left)
      else {
        waits.delete(next)
        order.push(next)
      }
    }
  const first = [...waits.keys()].sort((a, b) => a - b).slice(0, 10)
  assert.equal(waits.size, 0, `not serializable: no order fits ${waits.size} operations, the first of them ${first}`)
}

/** Throws unless the lists hold each acknowledged append once and nothing else, and one serial order gives every read. */
export function checkHistory(history: readonly Operation[], lists: Lists): void {
  checkAppends(history, lists)
  checkAcyclic(dependencies(history, lists))
}
