import type { Voter, VoterContext } from '@psephos/contract'

export type Definition = Omit<Voter, 'check'>

export type ToThread =
  | { type: 'check'; call: number; tx: Parameters<Voter['check']>[0]; ctx: Omit<VoterContext, 'signal'> }
  | { type: 'abort'; call: number }

export type FromThread =
  | { type: 'loaded'; definition: Definition }
  | { type: 'unloadable'; problem: string }
  | { type: 'answered'; call: number; vote: unknown }
  | { type: 'threw'; call: number; error: Error }
  /** An exception or a rejection that nothing caught. */
  | { type: 'strayed'; error: Error }
