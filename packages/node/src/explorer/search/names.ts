import { decodeValue, KEY_MAX, stateKeyOf } from '@psephos/core'
import { EXPLORER_LIMITS } from '../limits.js'
import type { ContractRow, Match } from '../shared/api.js'
import type { Source } from '../source.js'

type Named = [spelling: string, match: Match]

export function byHeight({ ledger: { archive } }: Source, word: string): Match[] {
  const digits = word === 'genesis' ? '0' : /^(?:block\s*)?#?(\d[\d,]{0,18})$/.exec(word)?.[1]
  const height = Number(digits?.replaceAll(',', ''))
  return height <= archive.sealed.height ? [{ kind: 'block', height }] : []
}

async function usersStarting(source: Source, prefix: string): Promise<Named[]> {
  const from = stateKeyOf('_identity', 'users', prefix)
  const range = { from, to: from + KEY_MAX, limit: EXPLORER_LIMITS.matches, reverse: false }
  const rows = await source.ledger.state.read((state) => state.scan(range))
  return rows.map(([, text]) => {
    const { id } = decodeValue(text) as { id: string }
    return [id, { kind: 'user', name: id }]
  })
}

/** What a contract declares, as pages write it: `token.balances`, `token.transfer`. */
function partsOf({ name, manifest }: ContractRow): Named[] {
  const { tables, methods, queries, events } = manifest
  return [
    ...Object.keys(tables).map((table): Named => [`${name}.${table}`, { kind: 'table', contract: name, table }]),
    ...Object.keys({ ...methods, ...queries, ...events }).map((part): Named => [
      `${name}.${part}`,
      { kind: 'contract', name },
    ]),
  ]
}

/** Contracts and their tables, members and users: those that are named so, and those whose names hold the word. */
export async function byName(
  source: Source,
  contracts: ContractRow[],
  word: string,
): Promise<{ exact: Match[]; alike: Match[] }> {
  const members = source.everyMember().map(({ name }): Named => [name, { kind: 'member', name }])
  const things = [
    ...contracts.map(({ name }): Named => [name, { kind: 'contract', name }]),
    ...members,
    ...(await usersStarting(source, word)),
  ]
  const aliases = [...contracts.flatMap(partsOf), ...members.map(([name, match]): Named => [`node@${name}`, match])]
  const where = (all: Named[], holds: (spelling: string) => boolean): Match[] =>
    all.filter(([spelling]) => holds(spelling.toLowerCase())).map(([, match]) => match)
  return {
    exact: where([...things, ...aliases], (spelling) => spelling === word.replace('/', '.')),
    // A number is a height or a key, and not a piece of `member-1`.
    alike: /^\d+$/.test(word)
      ? []
      : [
          ...where(things, (spelling) => spelling.includes(word)),
          ...where(aliases, (spelling) => spelling.endsWith(`.${word}`)),
        ],
  }
}
