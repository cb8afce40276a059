import { callCodec, decode, encode, outcomeCodec, type Call } from '@psephos/core'
import { decodeValue } from '@psephos/core/values'
import type { Caller, Wait } from '../connection/caller.js'
import { errorOfOutcome } from '../receipts/outcome.js'
import { checkLength } from './values.js'

export async function query(
  caller: Caller,
  call: Call,
  wait: Wait,
  at?: number,
  agreement: 'commit' | 'oneCorrect' = 'commit',
): Promise<unknown> {
  checkLength([call])
  if (!caller.isConnected) await caller.connect(wait)
  const outcome =
    at === undefined
      ? decode(outcomeCodec, await caller.read('query', encode(callCodec, call), wait, { agreement }))
      : await (await import('../past/head.js')).outcomeAt(caller, call, wait, at)
  if (outcome.type !== 'returned') throw errorOfOutcome(outcome)
  return decodeValue(outcome.results[0]!)
}
