import { decodeValue, LEDGER } from '../values/index.js'
import type { Transaction } from './bundle.js'

export interface Enactment {
  /** The proposal's. */
  id: string
  /** Who proposed the calls, and as whom they ran. */
  caller: string
  title: string
}

/** The proposal whose calls a transaction ran, if it did. Such a transaction is itself signed by some node. */
export function enactmentOf({ intent, effects }: Pick<Transaction, 'intent' | 'effects'>): Enactment | undefined {
  const [call] = intent.calls
  const last = effects.events.at(-1)
  if (call?.contract !== LEDGER || call.method !== 'enact' || last?.contract !== '_proposals') return undefined
  const { id, caller, title, state } = decodeValue(last.data) as Enactment & { state: string }
  return state === 'enacted' ? { id, caller, title } : undefined
}
