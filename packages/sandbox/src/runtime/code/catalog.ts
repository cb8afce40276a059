import {
  decodeValue,
  encodeKey,
  KEY_MAX,
  KEY_MIN,
  own,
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
  /** By table, for those whose rows are marked or being rewritten. `code` has the `upgrade`, and `from` is its argument. */
  readonly shapes?: Readonly<Record<string, { isMarked: boolean; rewriting?: { code: Hex; from: number } }>>
  /** The approved code that these tables are being prepared for, and the `revision` of their indexes in it. */
  readonly staged?: { readonly code: Hex; readonly revision: number; readonly tables: readonly string[] }
  /** The last such revision. */
  readonly lastStaged?: number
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
  /** Only for a table that has had an `upgrade`, or is about to. */
  readonly shape?: {
    readonly isMarked: boolean
    /** For the rows that have yet to be rewritten. */
    readonly rewriting?: TableUpgrade
    /** Each row that is written must survive this one too, and is kept in its indexes. */
    readonly staged?: TableUpgrade
  }
}

export interface TableUpgrade {
  readonly loaded: Loaded
  /** The version that it upgrades from. */
  readonly from: number
  /** As that code declares it. */
  readonly table: Table
  /** While rows are being checked: the table as it is deployed. */
  readonly replaces?: Pick<TableManifest, 'value' | 'upgrade'>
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

/** With all of its indexes, complete, and of one revision. */
export function tableAsDeployed(manifest: Manifest, name: string, revision: number): Table {
  const ids = Object.keys(manifest.tables[name]!.indexes).map((index) => [`${name}.${index}`, { revision }])
  return tableNamed(layoutOf(manifest, Object.fromEntries(ids)), name)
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
      const layout = layoutOf(this.programs.deployed(record.code, state).manifest, record.indexes)
      deployed = { record, ...layout, tables: layout.tables.map((table) => this.#withShape(table, record, state)) }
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

  #withShape(table: Table, { shapes = {}, staged, version }: ContractRecord, state: StateReader): Table {
    const { isMarked = false, rewriting } = own(shapes, table.name) ?? {}
    const next = staged?.tables.includes(table.name) ? staged : undefined
    if (!isMarked && !rewriting && !next) return table
    const upgradeBy = (code: Hex, from: number, revision = 0): TableUpgrade => {
      const loaded = this.programs.deployed(code, state)
      return { loaded, from, table: tableAsDeployed(loaded.manifest, table.name, revision) }
    }
    const shape = {
      isMarked,
      rewriting: rewriting && upgradeBy(rewriting.code, rewriting.from),
      staged: next && { ...upgradeBy(next.code, version, next.revision), replaces: table },
    }
    return { ...table, shape }
  }
}
