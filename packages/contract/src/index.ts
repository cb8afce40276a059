export type { Audience, Grantee, Key, KeyPart, Secret } from '@psephos/core/values'
export type { Account, ArgsOf, Context, EmitOptions, LinkedCall, QueryContext, ResultOf, User } from './context.js'
export { contract, method, query } from './contract.js'
export type { AnyContract, Contract, Method, Query } from './contract.js'
export * from './demands.js'
export { fail } from './failure.js'
export { approve, policy, reject } from './policy.js'
export type {
  Change,
  EmittedEvent,
  Governed,
  GovernedCall,
  Policy,
  RequireContext,
  Transaction,
  Vote,
  VoteContext,
} from './policy.js'
export { t, type Destination, type Fields, type Infer, type Schema, type Shape } from './schema.js'
export { counter, set, table } from './state.js'
export type {
  Counter,
  CounterReader,
  KeySet,
  Page,
  Readers,
  ScanOptions,
  SetReader,
  Store,
  Table,
  TableReader,
  Writers,
} from './state.js'
export { defineVoter, type Voter, type VoterContext } from './voter.js'
