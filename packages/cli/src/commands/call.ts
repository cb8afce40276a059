import { toPlainJson } from '@psephos/core'
import type { MethodHandle, Receipt } from '@psephos/sdk'
import { argumentsFor, readTarget, targetArguments, type TargetArguments } from '../calls/target.js'
import { defineCommand } from '../frame/command.js'
import { withLedger, type ConnectionOptions } from '../frame/connection.js'
import { columns } from '../frame/output.js'

interface Options extends ConnectionOptions {
  idempotencyKey?: string
  simulate?: boolean
}

function describe({ id, result, dissent, certificate }: Receipt): string[] {
  return columns([
    ['committed', id],
    ['result', JSON.stringify(toPlainJson(result))],
    ['path', `${certificate.path}, signed by ${certificate.signers.join(', ')}`],
    ...dissent.map(({ member, reason }) => ['dissent', `${member}: ${reason}`]),
  ])
}

export default defineCommand<Options, TargetArguments>({
  example: `psephos call token.transfer '{"to":"bob@member-2","amount":"5"}' --as alice`,
  configure: (command) =>
    targetArguments(command, 'method')
      .option('--idempotency-key <key>', 'of all your calls with this key, at most one commits')
      .option('--simulate', 'show what it would do, and commit nothing'),
  async run(output, options, name, json) {
    const target = await readTarget(name, json)
    await withLedger(options, async (ledger) => {
      const args = await argumentsFor(ledger, target, 'methods')
      const method = ledger.contract(target.contract)[target.name] as MethodHandle<unknown, unknown>
      if (options.simulate) return output.result(toPlainJson(await method.simulate(args)))
      const receipt = await method(args, { idempotencyKey: options.idempotencyKey })
      const { id, result, dissent, certificate } = receipt
      output.result({ id, result: toPlainJson(result), dissent, certificate }, describe(receipt))
    })
  },
})
