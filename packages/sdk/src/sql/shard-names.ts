/** SQLite's grammar has room for `contract.table`, and none for `shard.contract.table`. */
import { tokenize, tokenName, type Token } from 'sqlite3-parser'

/** No statement can hold it. */
const JOINER = '\0'
const BEFORE_TABLE = new Set(['FROM', 'JOIN', 'INTO', 'UPDATE'])
const AFTER_TABLES = new Set('SELECT VALUES SET WHERE GROUP HAVING WINDOW ORDER LIMIT RETURNING'.split(' '))

/** Stands where the grammar has a contract's name. */
export const joinName = (shard: string, contract: string): string => shard + JOINER + contract

export function splitName(name: string): { shard?: string; contract: string } {
  const [first = '', second] = name.split(JOINER)
  return second === undefined ? { contract: first } : { shard: first.toLowerCase(), contract: second }
}

function unquoted({ text }: Token): string {
  const mark = text[0]!
  return mark === '[' ? text.slice(1, -1) : /["'`]/.test(mark) ? text.slice(1, -1).replaceAll(mark + mark, mark) : text
}

/**
 * Blanks out the contract of each name that has a shard, so that all else keeps its place.
 * @returns The text to parse, and each such contract by the offset of its shard's name.
 */
export function withoutShards(text: string): { text: string; contracts: Map<number, string> } {
  const contracts = new Map<number, string>()
  const tokens = [...tokenize(text)]
  const types = tokens.map(({ type }) => tokenName(type) ?? '')
  const isName = (at: number): boolean =>
    /^([\p{L}_]|["'`[].)/su.test(tokens[at]?.text ?? '') && types[at] !== 'ILLEGAL'
  /** For each open parenthesis, whether a comma there comes before a table. */
  const inTables = [false]
  let isTable = false
  let [kept, keptUntil] = ['', 0]
  for (let at = 0; at < tokens.length; at++) {
    let parts = 1
    while (isName(at) && types[at + 2 * parts - 1] === 'DOT' && isName(at + 2 * parts)) parts++
    // Anywhere else, a name of three parts is a column's.
    if (parts === (isTable ? 3 : 4)) {
      const [contract, dot] = [tokens[at + 2]!, tokens[at + 3]!]
      const [from, to] = [contract.span.offset, dot.span.offset + 1]
      contracts.set(tokens[at]!.span.offset, unquoted(contract))
      kept += text.slice(keptUntil, from) + text.slice(from, to).replace(/[^\n]/g, ' ')
      keptUntil = to
    }
    const type: string = parts > 1 ? 'ID' : types[at]!
    const isClause: boolean = BEFORE_TABLE.has(type) && types[at - 1] !== 'DISTINCT'
    if (type === 'LP') inTables.push(isTable)
    else if (type === 'RP' && inTables.length > 1) inTables.pop()
    else if (isClause || AFTER_TABLES.has(type)) inTables[inTables.length - 1] = isClause
    const isAfterUpdateOr = types[at - 2] === 'UPDATE' && types[at - 1] === 'OR'
    isTable = isClause || isAfterUpdateOr || ((type === 'LP' || type === 'COMMA') && inTables.at(-1)!)
    at += 2 * (parts - 1)
  }
  return { text: kept + text.slice(keptUntil), contracts }
}
