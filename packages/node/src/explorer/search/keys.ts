import { checkValue, encodeValue, isBuiltIn, stateKeyOf, type Descriptor, type Key } from '@psephos/core'
import type { ContractRow, Match } from '../shared/api.js'
import { keysFrom } from '../shared/keys.js'
import type { Source } from '../source.js'

const IN_TABLE = /^([^\s./]+)[./]([^\s./]+)(?:\/|\s+)(.+)$/s

/** Pages show a hidden character as its code. */
function spellingsOf(shown: string): string[] {
  const plain = shown.replace(/U\+(E0[01][0-9A-F]{2}|[0-9A-F]{4})/g, (code, hex: string) => {
    const character = String.fromCodePoint(parseInt(hex, 16))
    return /[\p{Cc}\p{Cf}\u2028\u2029]/u.test(character) ? character : code
  })
  return plain === shown ? [shown] : [shown, plain]
}

function fits(schema: Descriptor, key: Key): boolean {
  try {
    checkValue(schema, key)
    return true
  } catch {
    return false
  }
}

async function lookUp(
  { ledger }: Source,
  contract: string,
  table: string,
  schema: Descriptor,
  key: Key,
): Promise<Match[]> {
  const stateKey = stateKeyOf(contract, table, key)
  const isDeleted = ledger.state.at().get(stateKey) === undefined
  // A key's past takes a scan of the disk, so it is looked for only where the key could be.
  if (isDeleted && !(fits(schema, key) && (await ledger.history.latest(stateKey, ledger.archive.sealed.height))))
    return []
  return [{ kind: 'key', contract, table, key: encodeValue(key), isDeleted }]
}

/** `contract.table key` looks in one table, and a bare key in every table but the built-in ones. */
export async function byKey(source: Source, contracts: ContractRow[], typed: string): Promise<Match[]> {
  const [, inContract, inTable, rest] = IN_TABLE.exec(typed) ?? []
  const lookUps: Promise<Match[]>[] = []
  for (const { name: contract, manifest } of contracts) {
    for (const [table, { key: schema }] of Object.entries(manifest.tables)) {
      const texts = [
        ...(contract === inContract && table === inTable ? [rest!] : []),
        ...(isBuiltIn(contract) ? [] : [typed]),
      ]
      const keys = texts.flatMap(spellingsOf).flatMap((text) => keysFrom(text, schema))
      lookUps.push(...keys.map((key) => lookUp(source, contract, table, schema, key)))
    }
  }
  return (await Promise.all(lookUps)).flat()
}
