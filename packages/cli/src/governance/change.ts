import type { Decision, Ledger } from '@psephos/sdk'
import { toleranceAfter } from '@psephos/sdk/governance/plain-words'
import type { Command } from 'commander'
import { defineCommand, type CommandDefinition } from '../frame/command.js'
import { connectionOptions, withLedger, type ConnectionOptions } from '../frame/connection.js'
import type { Output } from '../frame/output.js'
import { describeProgress } from './describe.js'
import { awaitEnactment } from './upgrades.js'

export interface ChangeOptions extends ConnectionOptions {
  wait?: boolean
}

export function changeOptions(command: Command): Command {
  return connectionOptions(command).option('--wait', 'if others must approve it, wait until it is enacted')
}

/** With `wait`, follows a proposal until it is enacted. Gives the lines that say where the change stands. */
export async function follow<Result>(
  ledger: Ledger,
  output: Output,
  { wait }: ChangeOptions,
  decision: Decision<Result>,
  done: (result: Result) => string[],
): Promise<{ decision: Decision<Result>; lines: string[] }> {
  if (decision.state === 'enacted') return { decision, lines: done(decision.result) }
  const { id } = decision
  const { progress, state, preview } = await ledger.proposals.get(id)
  const lines = [
    `Proposed as ${id}`,
    ...toleranceAfter(preview),
    ...progress.map(describeProgress),
    `To approve: psephos proposal approve ${id}`,
  ]
  if (!wait && state === 'pending') return { decision, lines }
  lines.forEach((line) => output.note(line))
  const result = (await awaitEnactment<Result>(ledger, output, id)).result as Result
  return { decision: { state: 'enacted', id, result }, lines: done(result) }
}

/** Waits for new indexes. The change has been made by then, so nothing here may report it as failed. */
export async function awaitIndexes(ledger: Ledger, output: Output): Promise<void> {
  await ledger.contracts
    .backfill()
    .catch(({ message }: Error) =>
      output.note(`An index is not complete yet, and the nodes will go on with it: ${message}`),
    )
}

interface ChangeDefinition<Options, Args extends unknown[], Result> {
  example: string
  configure(command: Command): Command
  /** Gives the decision, and the lines to print once the change is made. */
  ask(
    ledger: Ledger,
    options: Options & ChangeOptions,
    ...args: Args
  ): Promise<[Decision<Result>, done: (result: Result) => string[]]>
}

/** A command that asks for one change, which is made at once or proposed. */
export function defineChange<Options, Args extends unknown[] = [], Result = undefined>({
  example,
  configure,
  ask,
}: ChangeDefinition<Options, Args, Result>): CommandDefinition<Options & ChangeOptions, Args> {
  return defineCommand<Options & ChangeOptions, Args>({
    example,
    configure: (command) => changeOptions(configure(command)),
    run: (output, options, ...args) =>
      withLedger(options, async (ledger) => {
        const { decision, lines } = await follow(ledger, output, options, ...(await ask(ledger, options, ...args)))
        output.result(decision, lines)
      }),
  })
}
