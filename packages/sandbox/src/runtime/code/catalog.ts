import {
  decodeValue,
  encodeKey,
  KEY_MAX,
  KEY_MIN,
  quote,
  type FunctionManifest,
  type Hex,
  type IndexManifest,
  type Manifest,
  type TableManifest,
} from '@psephos/core'
import type { StateReader } from '@psephos/protocol'
import { LRUCache } from 'lru-cache'
import { listed, refusal } from '../failed.js'
import { RUNTIME_LIMITS } from '../limits.js'
import type { Artifact } from './artifact.js'
import { REGISTRY, type Loaded, type Programs } from './programs.js'

/** The state keys of contracts' records start with this. */
export const RECORDS = `${REGISTRY}/contracts/`

export function recordKey(name: string): string {
  return RECORDS + encodeKey(name)
}

export interface IndexRecord {
  /** The revision that made it. It is part of the index's keys, so that it never meets an earlier one's entries. */
  readonly revision: number
  /** While rows are still being added: the encoded key to go on from. */
  readonly buildFrom?: string
}

/** All that a call needs to know of its contract, in one read. */
export interface ContractRecord {
  readonly name: string
  readonly kind: Manifest['kind']
  readonly version: number
  readonly code: Hex
  /** How many times it has been deployed. */
  readonly revision: number
  /** Their names. Every client lists them on connecting, and that must load no code. */
  readonly methods: readonly string[]
  readonly queries: readonly string[]
  readonly policies: readonly { readonly name: string; readonly code: Hex }[]
  /** By `<table>.<index>`. */
  readonly indexes: Readonly<Record<string, IndexRecord>>
  /** Removed indexes whose entries are still being deleted. */
  readonly dropped?: readonly { readonly id: string; readonly revision: number }[]
}

export function indexPrefix(contract: string, id: string, revision: number): string {
  return `${contract}/${id}.${revision}/`
}

export interface Index extends IndexManifest, IndexRecord {
  readonly name: string
  readonly prefix: string
}

export interface Table extends Omit<TableManifest, 'indexes'> {
  readonly contract: string
  readonly name: string
  readonly prefix: string
  readonly indexes: readonly Index[]
  /** While `migrate` runs, the schemas by which the rows were stored. */
  readonly former?: TableManifest
}

export interface Callable extends FunctionManifest {
  readonly name: string
  readonly kind: 'method' | 'query'
}

/** A manifest, arranged for calls. */
export interface Layout {
  readonly manifest: Manifest
  /** In order of name, which is how the guest numbers them. */
  readonly tables: readonly Table[]
  readonly functions: ReadonlyMap<string, Callable>
}

export interface Deployed extends Layout {
  readonly record: ContractRecord
}

export function functionsOf({ methods, queries }: Pick<Manifest, 'methods' | 'queries'>): Map<string, Callable> {
  const functions = new Map<string, Callable>()
  for (const [name, method] of Object.entries(methods)) functions.set(name, { ...method, name, kind: 'method' })
  for (const [name, query] of Object.entries(queries)) functions.set(name, { ...query, name, kind: 'query' })
  return functions
}

export function layoutOf(manifest: Manifest, built: ContractRecord['indexes']): Layout {
  const contract = manifest.name
  const tableOf = (name: string): Table => {
    const table = manifest.tables[name]!
    const indexes = Object.entries(table.indexes).flatMap(([index, declared]) => {
      const record = built[`${name}.${index}`]
      return record
        ? { ...declared, ...record, name: index, prefix: indexPrefix(contract, `${name}.${index}`, record.revision) }
        : []
    })
    return { ...table, contract, name, prefix: `${contract}/${name}/`, indexes }
  }
  return { manifest, tables: Object.keys(manifest.tables).sort().map(tableOf), functions: functionsOf(manifest) }
}

export function tableNamed({ manifest, tables }: Layout, name: string): Table {
  const table = tables.find((candidate) => candidate.name === name)
  if (table) return table
  const known = listed(tables.map((candidate) => candidate.name))
  throw refusal('UNKNOWN_TABLE', `${manifest.name} has no table named ${quote(name)}; it has: ${known}`)
}

/** What is deployed. Records are cached by their text, so the state is read just the same whether or not they are. */
export class Catalog {
  readonly #byRecord = new LRUCache<string, Deployed>({ max: 256 })
  readonly #policies = new WeakMap<Loaded, Layout>()

  constructor(
    readonly programs: Programs,
    /** This release's built-in contracts. */
    readonly builtIns: readonly Artifact[],
  ) {}

  find(name: string, state: StateReader): Deployed | undefined {
    const text = /^[\w-]{1,65}$/.test(name) ? state.get(recordKey(name)) : undefined
    if (text === undefined) return undefined
    let deployed = this.#byRecord.get(text)
    if (!deployed) {
      const record = decodeValue(text) as ContractRecord
      deployed = { record, ...layoutOf(this.programs.deployed(record.code, state).manifest, record.indexes) }
      this.#byRecord.set(text, deployed)
    }
    return deployed
  }

  /** @throws Failed */
  named(name: string, state: StateReader): Deployed {
    const deployed = this.find(name, state)
    if (deployed) return deployed
    const known = listed(this.records(state).map((record) => record.name))
    throw refusal('UNKNOWN_CONTRACT', `no contract is named ${quote(name)}; deployed are: ${known}`)
  }

  records(state: StateReader, after?: string): ContractRecord[] {
    const from = after === undefined ? RECORDS : recordKey(after) + KEY_MIN
    const rows = state.scan({ from, to: RECORDS + KEY_MAX, limit: RUNTIME_LIMITS.scanRows, reverse: false })
    return rows.map(([, text]) => decodeValue(text) as ContractRecord)
  }

  /** A policy has no indexes, so running it needs no read of its own record. */
  layoutOfPolicy(loaded: Loaded): Layout {
    let layout = this.#policies.get(loaded)
    if (!layout) this.#policies.set(loaded, (layout = layoutOf(loaded.manifest, {})))
    return layout
  }
}
