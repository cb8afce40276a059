import { hashHex, idAfter, mayReadEvent } from '@psephos/core'
import { Inadmissible } from '../execution/executor.js'
import type { Task } from '../state/scheduler.js'
import { Suspension } from '../state/suspension.js'
import { View } from '../state/view.js'
import type { Service } from './reading.js'
import type { SIMULATE } from './topics.js'

/** An attempt's execution and nothing more: no marks, no writes, and no member's opinion. */
export const simulate: Service<typeof SIMULATE> = async (reading, calls) => {
  const { parts, caller, key, timeUs } = reading
  if (calls.length === 0) throw new Inadmissible('invalid', 'expected one or more calls')
  // Or a caller could choose any time for the contract to see.
  if (timeUs <= parts.archive.sealed.throughUs) throw reading.behind()
  // Before its time it would pull forward the attempts that wait for theirs, and their marks would lie in the future.
  const earlyMs = (timeUs - (parts.time.nowUs() ?? timeUs)) / 1000
  if (earlyMs > 1) await new Promise<void>((resolve) => parts.clock.after(earlyMs, resolve))
  await reading.takeTurn()
  const id = hashHex(`simulation ${key} ${timeUs}`)
  return new Promise((resolve, reject) => {
    const run = (): void => {
      try {
        const request = {
          id,
          caller: key,
          calls,
          timeMs: Math.floor(timeUs / 1000),
          committee: parts.committee,
          network: parts.verifier.network,
        }
        const view = new View(parts.tail, task.id, task.prefetches)
        const { outcome, events, rule } = parts.executor.execute(request, caller, view)
        resolve({ outcome, rule, events: events.filter((event) => mayReadEvent(caller, event)) })
      } catch (thrown) {
        if (thrown instanceof Suspension) throw thrown
        reject(thrown)
      }
    }
    const task: Task = { id: idAfter(timeUs), prefetches: [], heldOn: undefined, ended: false, run }
    parts.later(() => parts.scheduler.add(task))
  })
}
