/** The ledger and PostgreSQL behind one interface, so that both run the very same statements. */
import pg from 'pg'
import type { Ledger, SqlRow } from 'psephos'

export type Isolation = 'serializable' | 'snapshot'
export type Sql = (text: string, ...parameters: unknown[]) => Promise<SqlRow[]>

export interface Database {
  /** Runs `body` again after each conflict. */
  transaction<T>(isolation: Isolation, lane: number, body: (sql: Sql) => Promise<T>): Promise<T>
}

export function onLedgers(ledgers: readonly Ledger[]): Database {
  return {
    transaction: (isolation, lane, body) =>
      ledgers[lane % ledgers.length]!.transaction(
        (tx) => body(async (text, ...parameters) => (await tx.sql(text, parameters)).rows),
        { isolation, timeoutMs: 120_000 },
      ),
  }
}

const LEVELS = { serializable: 'serializable', snapshot: 'repeatable read' }
const CONFLICTS = ['40001', '40P01']

export function onPostgres(pool: pg.Pool): Database {
  return {
    async transaction(isolation, _lane, body) {
      const client = await pool.connect()
      try {
        for (;;) {
          await client.query(`begin isolation level ${LEVELS[isolation]}`)
          try {
            const result = await body(async (text, ...parameters) => (await client.query(text, parameters)).rows)
            await client.query('commit')
            return result
          } catch (error) {
            await client.query('rollback')
            if (!(error instanceof pg.DatabaseError && CONFLICTS.includes(error.code!))) throw error
          }
        }
      } finally {
        client.release()
      }
    },
  }
}
