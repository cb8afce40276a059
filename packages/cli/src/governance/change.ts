import type { Decision, Ledger } from '@psephos/sdk'
import { listShards } from '@psephos/sdk/governance'
import { toleranceAfter } from '@psephos/sdk/governance/plain-words'
import { trustIn } from '@psephos/sdk/governance/shard-words'
import type { Command } from 'commander'
import { defineCommand, type CommandDefinition } from '../frame/command.js'
import { connectionOptions, sameShard, withLedger, type ConnectionOptions } from '../frame/connection.js'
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
  options: ChangeOptions,
  decision: Decision<Result>,
  done: (result: Result) => string[],
): Promise<{ decision: Decision<Result>; lines: string[] }> {
  if (decision.state === 'enacted') return { decision, lines: done(decision.result) }
  const { id } = decision
  const { progress, state, calls, preview } = await ledger.proposals.get(id)
  const lines = [
    `Proposed as ${id}`,
    ...toleranceAfter(preview),
    ...trustIn(calls),
    ...progress.map(describeProgress),
    `To approve: psephos proposal approve ${id}${sameShard(options)}`,
  ]
  if (!options.wait && state === 'pending') return { decision, lines }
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
  /** It takes away a key or a role, which other shards may have enrolled too. */
  withdraws?: true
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
  withdraws,
  configure,
  ask,
}: ChangeDefinition<Options, Args, Result>): CommandDefinition<Options & ChangeOptions, Args> {
  return defineCommand<Options & ChangeOptions, Args>({
    example,
    configure: (command) => changeOptions(configure(command)),
    run: (output, options, ...args) =>
      withLedger(options, async (ledger) => {
        // First, as the key may be the signer's own. A failure here must not keep a stolen key from being revoked.
        const shards = withdraws && (await listShards(ledger).catch(() => undefined))
        const others = shards?.links.map(({ name }) => name) ?? []
        const { decision, lines } = await follow(ledger, output, options, ...(await ask(ledger, options, ...args)))
        if (others.length > 0)
          output.note(
            `Each shard keeps its own users. Run this with --shard for any that has them too: ${others.join(', ')}`,
          )
        output.result(decision, lines)
      }),
  })
}
