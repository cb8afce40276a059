import { readFile } from 'node:fs/promises'
import pg from 'pg'
import type { Change, Ledger } from 'psephos'

/** Copies the token contract's changes into a database, from where the last run ended. With no `until` it goes on. */
export async function mirror(ledger: Ledger, databaseUrl: string, until?: 'now'): Promise<void> {
  const db = new pg.Client(databaseUrl)
  await db.connect()
  try {
    // Held until the connection ends. A second mirror waits here, and so does one whose killed forerunner is committing.
    await db.query("SELECT pg_advisory_lock(hashtext('psephos mirror'))")
    await db.query(await readFile(new URL('schema.sql', import.meta.url), 'utf8'))
    const { rows } = await db.query('SELECT cursor FROM progress')

    let changes: Change[] = []
    for await (const change of ledger.changes({ contract: 'token', from: rows[0].cursor ?? undefined, until })) {
      changes.push(change)
      if (!change.last) continue
      // A ledger transaction's changes and the cursor after them are stored together, or not at all.
      await db.query('BEGIN')
      for (const each of changes) await apply(db, each)
      await db.query('UPDATE progress SET cursor = $1', [change.cursor])
      await db.query('COMMIT')
      changes = []
    }
  } finally {
    await db.end()
  }
}

async function apply(db: pg.Client, { table, op, key, value, id, height, time }: Change): Promise<void> {
  if (table === 'balances' && op === 'put') {
    await db.query(
      `INSERT INTO movements
       VALUES ($1, $2, $3, $4, $5::numeric - coalesce((SELECT amount FROM balances WHERE account = $4), 0))`,
      [id, height, new Date(time), key, value],
    )
    await db.query('INSERT INTO balances VALUES ($1, $2) ON CONFLICT (account) DO UPDATE SET amount = $2', [key, value])
  } else if (table === 'volume' && op === 'add') {
    await db.query('INSERT INTO volume VALUES ($1, $2) ON CONFLICT (key) DO UPDATE SET amount = volume.amount + $2', [
      key,
      value,
    ])
  } else {
    // Passing over it would leave the mirror wrong for good.
    throw new Error(`the mirror has no rule for a ${op} in ${table}: was the contract upgraded?`)
  }
}
