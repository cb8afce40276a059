import { FAILED } from '@psephos/contract/calls'
import { LEDGER, type Effects, type Transaction } from '@psephos/core'
import type { Difference, Executor } from '@psephos/protocol'
import { createCatalog, createEngine, createExecutor, type Host } from '@psephos/sandbox'

/** The reasons given by the replica's checks of keys, values and indexes, which execution version 2 changed. */
const CHANGED_CHECK = /^(INVALID_(VALUE|ARGUMENT)|INDEX_BUILDING)$/
const CODE_KEYS = '_registry/code/'

function metChangedRule({ outcome }: Effects): boolean {
  return outcome.type === 'failed' && (outcome.kind === 'limit' || CHANGED_CHECK.test(outcome.reason))
}

/** Tells a transaction of execution version 1 that a fix has changed from one whose effects were never right. */
export class OldExecution {
  #executor: Promise<Executor> | undefined
  /** Whether a changed check has refused something, which the contract may have caught. */
  #wasRefused = false

  /** @param repeat Executes the transaction again, on the state that it had. */
  async isChangedByFix(
    { intent, effects }: Transaction,
    repeat: (executor: Executor) => Promise<Difference | undefined>,
  ): Promise<boolean> {
    const calls = (name: string): boolean =>
      intent.calls.some(({ contract, method }) => contract === LEDGER && method === name)
    // Version 1 had no such method.
    if (calls('upgrade')) return false
    this.#wasRefused = false
    const difference = await repeat(await (this.#executor ??= this.#createExecutor()))
    if (!difference) return true

    // The replica's own old rules are not kept. So it is enough that the transaction meets one that has changed.
    const { repeated, refusal } = difference
    if (!repeated) return refusal === 'invalid' || refusal === 'limit' || refusal === 'stale'
    const installs = calls('backfill') || repeated.reads.some(([key]) => key.startsWith(CODE_KEYS))
    const bothFail = effects.outcome.type === 'failed' && repeated.outcome.type === 'failed'
    const changesNothing = effects.writes.every(([key]) => key.startsWith('!'))
    return (
      installs ||
      this.#wasRefused ||
      metChangedRule(repeated) ||
      (changesNothing && (bothFail || metChangedRule(effects)))
    )
  }

  /** With the sandbox of 0.1.0, faults and all. */
  async #createExecutor(): Promise<Executor> {
    const engine = await createEngine(false)
    const watched =
      (host: Host): Host =>
      (op, a, b) => {
        const answer = host(op, a, b)
        if (answer?.[0] === FAILED) this.#wasRefused ||= CHANGED_CHECK.test(answer.split('"')[1] ?? '')
        return answer
      }
    const catalog = await createCatalog({
      version: engine.version,
      load(code) {
        const program = engine.load(code)
        return { ...program, call: (input, host, fuel) => program.call(input, watched(host), fuel) }
      },
    })
    return createExecutor({ member: '', catalog })
  }
}
