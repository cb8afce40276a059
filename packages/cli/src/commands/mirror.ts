import { isOverseer } from '@psephos/core'
import type { Ledger } from '@psephos/sdk'
import pg from 'pg'
import { defineCommand, repeated, UsageError } from '../frame/command.js'
import { connectionOptions, withLedger, type ConnectionOptions } from '../frame/connection.js'
import { stopRequested } from '../frame/stop-request.js'
import { Mirror } from '../mirror/mirror.js'

interface Options extends ConnectionOptions {
  contract?: string[]
  once?: boolean
  fresh?: boolean
}

/** A key in hardware then signs once an hour, and not for each page. */
const SESSION = { expiresIn: '1h' }

function explain(error: unknown): never {
  if (error instanceof pg.DatabaseError) {
    throw new UsageError(`PostgreSQL says: ${[error.message, error.detail ?? []].flat().join('. ')}`, 'DATABASE_FAILED')
  }
  // With several addresses for a name, the error has no message of its own.
  const { syscall, message } = (error instanceof AggregateError ? error.errors[0] : error) as NodeJS.ErrnoException
  throw syscall ? new UsageError(`cannot reach PostgreSQL: ${message}`, 'DATABASE_FAILED') : error
}

export default defineCommand<Options, [url: string]>({
  example: 'psephos mirror postgres://reports@db.example.com/ledger --key auditor.key',
  configure: (command) =>
    connectionOptions(command)
      .argument('<url>', 'the database; keep its password in PGPASSWORD or ~/.pgpass')
      .option('--contract <name>', 'mirror only this one; may be repeated', repeated)
      .option('--once', 'end once it has caught up')
      .option('--fresh', 'copy every table again'),
  async run(output, { contract: contracts, once, fresh, ...options }, url) {
    if (!/^postgres(ql)?:\/\//.test(url)) throw new UsageError('expected a URL such as postgres://user@host/database')
    // PostgreSQL rolls back whatever is under way.
    void stopRequested().then(() => process.exit(once ? 1 : 0))
    const onReady = (height: number, tables: readonly string[]): void =>
      output.result(
        { ready: true, height, tables },
        `${tables.length} tables are as of block ${height}.${once ? '' : ' Following the ledger.'}`,
      )

    async function mirror(ledger: Ledger): Promise<void> {
      const user = await ledger.whoami()
      if (!isOverseer(user))
        throw new UsageError(`${user.id} may not read every table: use an auditor's key`, 'UNAUTHORIZED')
      // A misspelt name would pass for a contract with no tables.
      for (const name of contracts ?? []) await ledger.manifest(name)
      const { timeoutMs } = options
      await new Mirror(ledger, output, { url, contracts, once, fresh, timeoutMs, onReady }).run().catch(explain)
    }
    const connection = { ...options, session: SESSION }
    await withLedger(connection, mirror, 'auditor')
  },
})
