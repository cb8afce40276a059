import {
  contractOfAccount,
  decodeKey,
  decodeValue,
  KEY_MAX,
  KEY_MIN,
  memberOfUser,
  quote,
  stateKeyOf,
} from '@psephos/core'
import type { Replica } from '@psephos/protocol'
import { mismatchOfCode, type Deployed, type Mismatch } from './contracts.js'
import { suggestion } from './nearest.js'

const PAGE_ROWS = 1000

/** The contracts, members and users in all that a replica has committed. Make a new one for each look. */
export class LedgerNames {
  readonly #tables = new Map<string, Promise<[name: string, row: string][]>>()

  constructor(private readonly replica: Replica) {}

  async deployed(): Promise<Deployed[]> {
    return (await this.#rows('_registry', 'contracts')).map(([, row]) => decodeValue(row) as Deployed)
  }

  async users(): Promise<string[]> {
    return (await this.#rows('_identity', 'users')).map(([id]) => id)
  }

  get members(): string[] {
    return this.replica.ledger.committee.members.map(({ name }) => name)
  }

  /** A member that was removed keeps its board, and a revoked user its row. */
  async hasHad(type: 'user' | 'member', name: string): Promise<boolean> {
    const mismatch = await (type === 'user' ? this.mismatchOfUser(name, false) : this.mismatchOfMember(name))
    return !mismatch?.isMistake
  }

  async mismatchOfMember(name: string): Promise<Mismatch | undefined> {
    if (this.members.includes(name)) return undefined
    if (await this.#row('boards', name)) return { problem: `${name} is not a member now`, isMistake: false }
    return { problem: `no member is named ${quote(name)}${suggestion(name, this.members)}`, isMistake: true }
  }

  /** @param suggests Finding the nearest name reads every user. */
  async mismatchOfUser(id: string, suggests: boolean): Promise<Mismatch | undefined> {
    const member = memberOfUser(id)
    if (id === `node@${member}`) return this.mismatchOfMember(member)
    const contract = contractOfAccount(id)
    if (contract !== undefined) return mismatchOfCode(contract, 'contract', await this.deployed())
    const row = await this.#row('users', id)
    if (row === undefined) {
      const hint = suggests ? suggestion(id, await this.users()) : ''
      return { problem: `no user is named ${quote(id)}${hint}`, isMistake: true }
    }
    const { revoked } = decodeValue(row) as { revoked?: boolean }
    return revoked ? { problem: `${id} is revoked`, isMistake: false } : this.mismatchOfMember(member)
  }

  #row(table: string, name: string): Promise<string | undefined> {
    return this.replica.ledger.state.read((state) => state.get(stateKeyOf('_identity', table, name)))
  }

  #rows(contract: string, table: string): Promise<[name: string, row: string][]> {
    const prefix = `${contract}/${table}/`
    if (!this.#tables.has(prefix)) this.#tables.set(prefix, this.#scan(prefix))
    return this.#tables.get(prefix)!
  }

  async #scan(prefix: string): Promise<[name: string, row: string][]> {
    const rows: [string, string][] = []
    for (let from = prefix; ;) {
      const range = { from, to: prefix + KEY_MAX, limit: PAGE_ROWS, reverse: false }
      const page = await this.replica.ledger.state.read((state) => state.scan(range))
      for (const [key, row] of page) rows.push([String(decodeKey(key.slice(prefix.length))), row])
      if (page.length < PAGE_ROWS) return rows
      from = page.at(-1)![0] + KEY_MIN
    }
  }
}
