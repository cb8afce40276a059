import { toPlainJson } from '@psephos/core'
import { defineCommand, UsageError } from '../frame/command.js'
import { connectionOptions, withLedger, type ConnectionOptions } from '../frame/connection.js'

export default defineCommand<ConnectionOptions & { idempotencyKey?: string }, [id: string | undefined]>({
  example: 'psephos status --idempotency-key invoice-17 --as alice',
  configure: (command) =>
    connectionOptions(command)
      .argument('[id]', "the transaction's id")
      .option('--idempotency-key <key>', 'find it by the key that you called with'),
  async run(output, options, id) {
    const { idempotencyKey } = options
    if ((id === undefined) === (idempotencyKey === undefined)) throw new UsageError('give an id, or --idempotency-key')
    const ask = id ?? { idempotencyKey: idempotencyKey! }
    const { receipt, error, ...status } = await withLedger(options, (ledger) => ledger.status(ask), id && 'auditor')
    const failure = error && { ...error, name: undefined, message: error.message }
    output.result(toPlainJson({ ...status, error: failure, certificate: (receipt ?? error)?.certificate }))
  },
})
