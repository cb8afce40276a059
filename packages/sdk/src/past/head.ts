import { checkSeal, type Call, type Outcome, type Seal, type Watermark } from '@psephos/core'
import { SEAL, SNAPSHOT } from '@psephos/protocol'
import { checkHeight } from '../calls/values.js'
import type { Caller, Wait } from '../connection/caller.js'
import { PsephosError } from '../error.js'

/** The latest seal known to this process, once it reaches `throughUs`. One member can show it: n-t have signed it. */
export async function sealedThrough(caller: Caller, throughUs: number, wait: Wait): Promise<Watermark> {
  const { connection } = caller
  const { epochs, genesis } = connection.client
  if (connection.head.throughUs >= throughUs) return connection.head
  const accept = (seal: Seal): boolean => {
    const committee = seal[0] && epochs.committeeOf(seal[0].signature.epoch)
    const proved = committee && checkSeal(seal, committee, epochs.verifier)
    // A committee that has ended has no say on what came after it.
    const end = committee && epochs.changes[committee.epoch]?.header
    if (!proved || (end && proved.height > end.height)) return false
    const reach = { ...proved, throughUs: Math.min(proved.throughUs, end?.throughUs ?? Infinity) }
    if (reach.throughUs > connection.head.throughUs) connection.head = reach
    return reach.throughUs >= throughUs
  }
  const { idleMs, graceMs } = genesis.timing
  await caller.sealPolls.run(wait, async () => {
    if (connection.head.throughUs >= throughUs) return
    await caller.ask(SEAL, { throughUs }, wait, { agreement: 'one', accept, patienceMs: idleMs + graceMs })
  })
  return connection.head
}

/** The height of the block that holds everything committed before this call. It takes a second or two. */
export async function heightNow(caller: Caller, wait: Wait): Promise<number> {
  return (await sealedThrough(caller, await caller.freshUs(wait), wait)).height
}

/** A recent height whose block, like all before it, ends before `timeUs`. */
export async function heightBefore(caller: Caller, timeUs: number, wait: Wait): Promise<number> {
  const { windowMs, graceMs, idleMs } = caller.connection.client.genesis.timing
  const { height, throughUs } = await sealedThrough(caller, timeUs - 2000 * (graceMs + idleMs), wait)
  // No window has more than one block.
  return Math.max(0, height - Math.max(0, Math.ceil((throughUs - timeUs + 1) / (windowMs * 1000))))
}

export async function requireSealed(caller: Caller, height: number, wait: Wait): Promise<void> {
  const { connection } = caller
  for (const endUs = await caller.freshUs(wait); connection.head.height < height;) {
    if (connection.head.throughUs >= endUs) {
      throw new PsephosError('NOT_FOUND', `there is no block ${height} yet: the last is ${connection.head.height}`)
    }
    await sealedThrough(caller, connection.head.throughUs + 1, wait)
  }
}

/** Of a query, after the block at that height. */
export async function outcomeAt(caller: Caller, call: Call, wait: Wait, height: number): Promise<Outcome> {
  checkHeight('at', height)
  await requireSealed(caller, height, wait)
  return caller.ask(SNAPSHOT, { height, call }, wait, { agreement: 'oneCorrect' })
}
