import { LEDGER } from '@psephos/core/values'
import { transact } from '../calls/transact.js'
import type { CallOptions } from '../calls/types.js'
import { encodeCall } from '../calls/values.js'
import type { Caller, Wait } from '../connection/caller.js'
import { hasCode } from '../error.js'
import type { Receipt } from '../receipts/receipt.js'

/**
 * A grant with a list covers only a commit whose reads are checked as an ordinary user's. One that rests on an
 * overseer's reads is refused so, and goes again under the user's own signature.
 */
export async function commit(
  own: Caller,
  shards: readonly { caller: Caller; args: object }[],
  wait: Wait,
  options: CallOptions,
): Promise<Receipt<undefined>> {
  async function send(ordinary?: { ordinary: true }): Promise<Receipt<undefined>> {
    const parts = shards.map(({ caller, args }) => ({
      caller,
      calls: [encodeCall({ contract: LEDGER, method: 'commit', args: { ...args, ...ordinary } })],
    }))
    if (parts.every(({ caller }) => caller === own)) return transact(own, parts[0]!.calls, wait, options)
    return (await import('../shards/span.js')).commitParts(own, parts, wait, options)
  }
  if (!own.session?.contracts) return send()
  return send({ ordinary: true }).catch((error: unknown) => {
    if (hasCode(error, 'UNAUTHORIZED') && error.message.includes('may not read')) return send()
    throw error
  })
}
