import type { CommitReceipt, Hex } from '@psephos/core'
import type { Caller } from '../connection/caller.js'
import { conclude } from '../receipts/conclusion.js'
import type { Receipt } from '../receipts/receipt.js'

export interface Committed {
  caller: Caller
  name: string
  receipt: CommitReceipt
}

/** Its result has the parts' results, one part after another. */
export function spanningReceipt(id: Hex, committed: readonly Committed[]): Required<Receipt<unknown[]>> {
  const parts = committed.map(({ caller, name, receipt }) => {
    const conclusion = conclude(caller, id, receipt, true)
    if (conclusion.error) throw conclusion.error
    const { result, dissent, certificate } = conclusion.receipt as Receipt<unknown[]>
    return { shard: name, genesisHash: caller.connection.network, result, dissent, certificate }
  })
  const result = parts.flatMap((part) => part.result)
  return { id, result, dissent: parts.flatMap((part) => part.dissent), certificate: parts[0]!.certificate, parts }
}
