import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { NodeError } from '../node-error.js'

/** It lies among the database's files, so it goes wherever they are moved. */
const MARK = 'DAMAGED'

export class DatabaseDamaged extends NodeError {
  constructor(
    path: string,
    readonly detail: string,
  ) {
    super('DATABASE_DAMAGED', `${path} is damaged (${detail}): start the node to repair it, or restore a backup`)
  }
}

/** To open a database changes it, and may hide what was wrong. So the first finding is kept, and it stays shut. */
export function markDamaged(path: string, detail: string): DatabaseDamaged {
  if (!damageOf(path)) writeFileSync(join(path, MARK), `${detail}\n`, { flush: true })
  return new DatabaseDamaged(path, detail)
}

export function damageOf(path: string): string | undefined {
  const mark = join(path, MARK)
  return existsSync(mark) ? readFileSync(mark, 'utf8').trim() || 'it is marked so' : undefined
}
