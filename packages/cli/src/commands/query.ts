import { toPlainJson } from '@psephos/core'
import type { Ledger } from '@psephos/sdk'
import { argumentsFor, readTarget, targetArguments, type TargetArguments } from '../calls/target.js'
import { defineCommand, wholeNumber } from '../frame/command.js'
import { withLedger, type ConnectionOptions } from '../frame/connection.js'

export default defineCommand<ConnectionOptions & { at?: number }, TargetArguments>({
  example: `psephos query token.balance '{"account":"bob@member-2"}'   # on a dev network, as its auditor`,
  configure: (command) =>
    targetArguments(command, 'query').option(
      '--at <height>',
      'read the state as it was after this block',
      wholeNumber(0, Number.MAX_SAFE_INTEGER),
    ),
  async run(output, options, name, json) {
    const target = await readTarget(name, json)
    async function ask(ledger: Ledger): Promise<unknown> {
      const query = ledger.contract(target.contract)[target.name]
      return query(await argumentsFor(ledger, target, 'queries'), { at: options.at })
    }
    const result = await withLedger(options, ask, 'auditor')
    output.result(toPlainJson(result))
  },
})
