import { hashIntent, Recent, type Certificate, type Hex, type Intent } from '@psephos/core'
import { STATUS } from '@psephos/protocol'
import { Caller } from '@psephos/sdk/connection/caller'
import { Connection } from '@psephos/sdk/connection/connection'
import { overLibp2p } from '@psephos/sdk/connection/libp2p'
import { generateKey } from '@psephos/sdk/keys'
import { checkEvidence } from '@psephos/sdk/receipts/proof'
import { checkAbort } from '@psephos/sdk/receipts/rejection'
import { systemClock } from '@psephos/transport/clock'
import { EXPLORER_LIMITS } from './limits.js'
import type { Source } from './source.js'

const { inquiriesAtOnce, inquiryMs, inquireAgainMs, recentRejections } = EXPLORER_LIMITS
/** A page that shows an unknown transaction goes on asking, so the connection is kept for a while. */
const IDLE_MS = 30_000

/** What peers have proved of a transaction. With no intent, the deadline is one that a correct peer gave. */
export type Hearing =
  | { type: 'asking' | 'unanswered' | 'nothing' }
  | { type: 'committed'; callerKey: Hex }
  | { type: 'aborted'; certificate: Certificate; intent: Intent | undefined; deadlineUs: number }

/** Rejections are in no block, so a node that was down during one can only ask the others. */
export class Peers {
  readonly #heard = new Recent<Hex, { hearing: Hearing; untilMs: number }>(recentRejections)
  #caller: Caller | undefined
  #idle: NodeJS.Timeout | undefined
  #asking = 0

  constructor(private readonly source: Source) {}

  /** What they last said. It never waits for them: the page asks again. */
  on(id: Hex): Hearing {
    const { hearing = { type: 'asking' }, untilMs = 0 } = this.#heard.get(id) ?? {}
    if (performance.now() < untilMs || this.#asking >= inquiriesAtOnce) return hearing
    this.#heard.set(id, { hearing, untilMs: Infinity })
    this.#asking++
    clearTimeout(this.#idle)
    void this.#ask(id)
      .catch((): Hearing => ({ type: 'unanswered' }))
      .then((answer) => {
        const kept = hearing.type === 'aborted' && answer.type !== 'committed' ? hearing : answer
        this.#heard.set(id, { hearing: kept, untilMs: performance.now() + inquireAgainMs })
        if (--this.#asking === 0) this.#idle = setTimeout(() => void this.stop(), IDLE_MS).unref()
      })
    return hearing
  }

  async stop(): Promise<void> {
    const caller = this.#caller
    this.#caller = undefined
    clearTimeout(this.#idle)
    await caller?.close()
  }

  async #ask(id: Hex): Promise<Hearing> {
    const caller = (this.#caller ??= this.#connect())
    const wait = caller.wait({ timeoutMs: inquiryMs })
    await caller.ready(wait)
    const { epochs } = caller.connection.client
    // A guest's certificate rests on home's signatures.
    for (const shard of this.source.ledger.archive.epochs.verifier.shards) epochs.verifier.shards.set(...shard)
    /** The deadline that each member gave. */
    const heard = new Map<string, number | null>()
    let hearing: Hearing = { type: 'nothing' }
    await caller.ask(STATUS, { type: 'id', id }, wait, {
      agreement: 'commit',
      accept(answer, member) {
        if (answer.type === 'committed') {
          if (checkEvidence(answer.evidence, epochs) !== id) return false
          hearing = { type: 'committed', callerKey: answer.evidence.receipt.intent.caller }
          return true
        }
        const { rejection: certificate, rejected, deadlineUs } = answer
        const intent = rejected && hashIntent(epochs.verifier.network, rejected) === id ? rejected : undefined
        const { commit, live, oneCorrect } = epochs.current.quorums
        heard.set(member, deadlineUs)
        const isVouched = [...heard.values()].filter((other) => other === deadlineUs).length >= oneCorrect
        const knownUs = intent?.deadlineUs ?? (isVouched ? deadlineUs : null)
        const isNews = hearing.type === 'nothing' || (hearing.type === 'aborted' && !hearing.intent)
        if (isNews && knownUs !== null && certificate && checkAbort(id, certificate, epochs))
          hearing = { type: 'aborted', certificate, intent, deadlineUs: knownUs }
        // A commit quorum includes a correct voter of anything that has committed.
        return heard.size >= (hearing.type === 'aborted' ? commit : live)
      },
    })
    return hearing
  }

  #connect(): Caller {
    const { ledger, options } = this.source
    const connect = overLibp2p(options.profile())
    const connection = new Connection({ network: ledger.network, clock: systemClock, key: generateKey(), connect })
    return new Caller(connection, options.key, undefined)
  }
}
