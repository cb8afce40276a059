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
  caller: Caller,
  args: object,
  wait: Wait,
  options: CallOptions,
): Promise<Receipt<undefined>> {
  const send = (args: object) =>
    transact<undefined>(caller, [encodeCall({ contract: LEDGER, method: 'commit', args })], wait, options)
  if (!caller.session?.contracts) return send(args)
  return send({ ...args, ordinary: true }).catch((error: unknown) => {
    if (hasCode(error, 'UNAUTHORIZED') && error.message.includes('may not read')) return send(args)
    throw error
  })
}
