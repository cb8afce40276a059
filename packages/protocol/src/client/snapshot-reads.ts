/** Reads of one moment, and what a commit checks of them (docs/protocol.md, "Isolation"). */
import { callCodec, decode, decodeEnvelope, encode, outcomeCodec, type Call, type Outcome } from '@psephos/core'
import { AS_OF } from '../wire/topics.js'
import type { Client } from './client.js'
import type { Operation } from './context.js'
import type { ReadRequest, ReadResult } from './signed-read.js'

export type Isolation = 'serializable' | 'snapshot'

/** `outcome` comes with every answer that is not an error. */
export type SnapshotResult = ReadResult & { outcome?: Outcome }

/** How long a member may take over a read that waits for a seal, or goes to its disk, before another is asked too. */
const PATIENCE_MS = 1000

/** Of what a transaction read, the part that must be unchanged when it commits. */
export function mustHold<Read>(isolation: Isolation, reads: Read[], isWritten: (read: Read) => boolean): Read[] {
  return isolation === 'snapshot' ? reads.filter(isWritten) : reads
}

type Reader = Pick<Client, 'read'>

/** Queries that all see the state as of the first one's timestamp, however much later they are made, and of whichever shard. */
export class SnapshotReads {
  timeUs: number | undefined
  /** The drivers of the shards that have sealed that time. */
  readonly #sealed = new Set<Reader>()

  constructor(private readonly client: Reader) {}

  read(
    call: Call,
    asker: Pick<ReadRequest, 'signer' | 'session'>,
    remainingMs: () => number,
    done: (result: SnapshotResult) => void,
    client = this.client,
  ): Operation {
    let operation: Operation
    const ask = (): void => {
      const [timeUs, isSealed] = [this.timeUs, this.#sealed.has(client)]
      const question = isSealed
        ? ({
            topic: AS_OF.name,
            body: encode(AS_OF.question, { timeUs: timeUs!, call }),
            agreement: 'oneCorrect',
            patienceMs: PATIENCE_MS,
          } as const)
        : ({ topic: 'query', body: encode(callCodec, call), agreement: 'commit', atUs: timeUs } as const)
      operation = client.read({ ...asker, ...question, timeoutMs: remainingMs() }, (result) => {
        if (result.type === 'unavailable' && result.isPast) {
          this.#sealed.add(client)
          return ask()
        }
        if (result.type !== 'answered') return done(result)
        // Of first reads that are made together, the first to be answered fixes the time.
        if (!isSealed && result.timeUs !== (this.timeUs ??= result.timeUs)) return ask()
        const { answer } = result
        if (answer.type === 'error') return done(result)
        const outcome = isSealed ? decodeEnvelope(AS_OF.answer, answer.body) : decode(outcomeCodec, answer.body)
        done({ ...result, outcome })
      })
    }
    ask()
    return { abandon: () => operation.abandon() }
  }
}
