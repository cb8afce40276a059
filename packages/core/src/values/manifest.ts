import type { Descriptor } from './schema.js'

/** A user's id, a member's name (for all its users), or the holders of a role, from one member or from any. */
export type Grantee = string | { readonly role: string; readonly member?: string }

/** `everyone` is every enrolled user. */
export type Audience = 'everyone' | readonly Grantee[]

export interface FunctionManifest {
  readonly args: Descriptor
  /** `custom` when a function of the contract decides. */
  readonly allow: Audience | 'custom'
}

export interface IndexManifest {
  readonly on: readonly string[]
  readonly unique: boolean
}

export interface TableManifest {
  readonly kind: 'table' | 'counter' | 'set'
  readonly key: Descriptor
  readonly value: Descriptor
  readonly indexes: Readonly<Record<string, IndexManifest>>
  /** Who may read it besides nodes, officers and auditors. An `owner` is the user whose id is, or begins, the key. */
  readonly read: Audience | 'owner'
  readonly open: boolean
  /** If it has an `upgrade`: the schema of the rows that it takes, if given, and whether it takes their version. */
  readonly upgrade?: { readonly previous?: Descriptor; readonly takesVersion: boolean }
}

export type Hook = 'init' | 'migrate' | 'require' | 'vote'

/** What a contract or policy declares, as plain JSON. Each replica takes it from the code itself. */
export interface Manifest {
  readonly format: 1
  readonly kind: 'contract' | 'policy'
  readonly name: string
  readonly version: number
  readonly methods: Readonly<Record<string, FunctionManifest>>
  readonly queries: Readonly<Record<string, FunctionManifest>>
  readonly tables: Readonly<Record<string, TableManifest>>
  /** Absent if the contract declares none, and so may emit any. */
  readonly events?: Readonly<Record<string, Descriptor>>
  readonly callableBy: readonly string[]
  readonly hooks: readonly Hook[]
  readonly governs: readonly string[]
  readonly settings: Descriptor
}

/** What the query `_ledger.manifest` returns. */
export interface DeployedManifest extends Manifest {
  /** The hash of the artifact. */
  readonly code: string
  /** The policies that govern it. */
  readonly policies: readonly string[]
}

/** The contract that the replica itself implements. It is also the `via` of the calls that the replica makes. */
export const LEDGER = '_ledger'

/** The `method` under which a policy sees an interactive transaction. */
export const INTERACTIVE = '$transaction'

/** Built-in contracts are deployed at genesis, and only they may change the registry and the committee. */
export function isBuiltIn(name: string): boolean {
  return name[0] === '_'
}
