import { expect, test } from '@jest/globals'
import { encodeKey, encodeValue } from '@psephos/core'
import { JOB_LISTS } from '../src/execution/jobs.js'
import { DueJobs } from '../src/jobs/due-jobs.js'

test("one user's backlog takes only its share of the room, and none of it is lost", () => {
  const BACKLOG = 7300
  const rowOf = (at, by) => [JOB_LISTS + encodeKey(['waiting', at, `${at}`]), encodeValue({ by })]
  const rows = Array.from({ length: BACKLOG }, (_, at) => rowOf(at, 'greedy@acme'))
  rows.push(rowOf(BACKLOG, 'bob@globex'))
  const ended = new Set()
  function scan({ from, to, limit }) {
    const found = []
    for (let at = rows.findIndex(([key]) => key >= from); rows[at]?.[0] < to && found.length < limit; at++)
      if (!ended.has(rows[at][0])) found.push(rows[at])
    return found
  }
  const due = new DueJobs({ read: (step) => step({ scan }) }, () => {})
  const load = () => {
    while (due.nextMs <= BACKLOG) due.advance(BACKLOG)
  }

  load()
  expect([...due.byUser.values()].map(({ size }) => size)).toEqual([2000, 1])
  for (let jobs; (jobs = due.byUser.get('greedy@acme')); load()) {
    for (const { key } of [...jobs].slice(0, 1500)) {
      ended.add(key)
      due.remove(key)
    }
  }
  expect(ended.size).toBe(BACKLOG)
})
