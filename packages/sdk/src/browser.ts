import { connectBy, type ConnectOptions } from './connection/connect.js'
import type * as enrolment from './governance/enrolment.js'
import type * as keyFormat from './keys/key-format.js'
import type { Ledger } from './ledger.js'

export * from './shared.js'
export { verifyReceipt } from './receipts/proof.js'

/** Agrees that the signer's key be enrolled as this user, in this place alone. The request holds no secret. */
export const requestEnrolment: typeof enrolment.requestEnrolment = async (options) =>
  (await import('./governance/enrolment.js')).requestEnrolment(options)

/** A key from the text of its file, as a page's file input gives it. */
export const parseKey: typeof keyFormat.parseKey = async (text, options) =>
  (await import('./keys/key-format.js')).parseKey(text, options)

/** Connects through a node's gateway. */
export function connect(options: ConnectOptions): Promise<Ledger> {
  return connectBy(options)
}
