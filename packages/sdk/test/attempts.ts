import { jest } from '@jest/globals'
import { idOf, transactionIdsOf } from '@psephos/core'
import { decodeFrame, Replica } from '@psephos/protocol'

/** Notes every attempt that reaches a replica of this process, to show which transactions travelled together. */
export function watchAttempts(network: string) {
  const attempts = new Map()
  const { received } = Replica.prototype
  jest.spyOn(Replica.prototype, 'received').mockImplementation(function (link, frame) {
    for (const { type, attempt } of frame.includes('"attempt"') ? decodeFrame(frame) : [])
      if (type === 'attempt') attempts.set(idOf(attempt), transactionIdsOf(network, attempt))
    return received.call(this, link, frame)
  })
  const carrying = (id) => [...attempts.values()].filter((ids) => ids.includes(id))
  /** Each gives the ids of one attempt, in order. */
  return { first: (id) => carrying(id)[0], last: (id) => carrying(id).at(-1) }
}

/** Each call's receipt, or its error. */
export const endsOf = (calls) => Promise.all(calls.map((call) => call.catch((error) => error)))
