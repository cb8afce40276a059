import { callCodec, decode, encode, outcomeCodec, type Call, type Outcome } from '@psephos/core'
import { decodeValue } from '@psephos/core/values'
import { SNAPSHOT } from '@psephos/protocol'
import type { Caller, Wait } from '../connection/caller.js'
import { requireSealed } from '../past/head.js'
import { errorOfOutcome } from '../receipts/outcome.js'
import { checkHeight, checkLength } from './values.js'

async function outcomeAt(caller: Caller, call: Call, wait: Wait, height: number): Promise<Outcome> {
  checkHeight('at', height)
  await requireSealed(caller, height, wait)
  return caller.ask(SNAPSHOT, { height, call }, wait, { agreement: 'oneCorrect' })
}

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
      : await outcomeAt(caller, call, wait, at)
  if (outcome.type !== 'returned') throw errorOfOutcome(outcome)
  return decodeValue(outcome.results[0]!)
}
