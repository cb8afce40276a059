import { LIMITS } from '@psephos/core'
import { stateKeyOf, type Key } from '@psephos/core/values'
import { HISTORY, type Position } from '@psephos/protocol'
import type { WaitOptions } from '../calls/types.js'
import { checkHeight, checkName, checkOptions, faithfully } from '../calls/values.js'
import type { Caller } from '../connection/caller.js'
import { invalidArgument } from '../error.js'
import { checkKey, manifestOf } from './filters.js'
import { heightNow, requireSealed } from './head.js'
import { changesOf, type Change } from './items.js'

export interface HistoryOptions extends WaitOptions {
  /** Heights, both included. By default, from the genesis to all that committed before this call. */
  from?: number
  until?: number
}

export async function* rowChanges<Value>(
  caller: Caller,
  [contract, table, key]: [contract: string, table: string, key: Key],
  options: HistoryOptions,
): AsyncGenerator<Change<Value>> {
  checkOptions(options, ['from', 'until', 'timeoutMs', 'signal'])
  checkName('contract', contract)
  checkName('table', table)
  const { from: height = 0, until: given } = options
  checkHeight('from', height)
  const stateKey = faithfully('key', () => stateKeyOf(contract, table, key))
  if (stateKey.length > LIMITS.keyLength) throw invalidArgument('key', 'longer than any key that can be stored')
  await caller.connect(caller.wait(options))
  if (given !== undefined) {
    checkHeight('until', given)
    await requireSealed(caller, given, caller.wait(options))
  }
  const until = given ?? (await heightNow(caller, caller.wait(options)))
  let isEmpty = true
  for (let from: Position = { height, index: 0 }; from.height <= until;) {
    const question = { stateKey, from, until }
    const page = await caller.ask(HISTORY, question, caller.wait(options), { agreement: 'oneCorrect' })
    for (const entry of page.entries) yield* changesOf(caller.connection.network, entry, -1) as Change<Value>[]
    isEmpty &&= page.entries.length === 0
    from = page.next
  }
  if (isEmpty) checkKey(await manifestOf(caller, contract, caller.wait(options)), table, key)
}
