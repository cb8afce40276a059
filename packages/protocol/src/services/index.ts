import { decode, encodeEnvelope, Malformed } from '@psephos/core'
import { Inadmissible } from '../execution/executor.js'
import type { ReadService } from '../reads/reader.js'
import type { Answer } from '../wire/messages.js'
import { feed, header } from './feed.js'
import { followed } from './followed.js'
import { history } from './history.js'
import { Reading, type ServiceOptions } from './reading.js'
import { simulate } from './simulate.js'
import { asOf, snapshot } from './snapshot.js'
import { seal, status } from './status.js'
import { AS_OF, FEED, FOLLOWED, HEADER, HISTORY, SEAL, SIMULATE, SNAPSHOT, STATUS, type Topic } from '../wire/topics.js'
import { ReadQueue, Unanswered } from './queue.js'

/** A read changes nothing, so one that goes wrong is logged and need not stop the node. */
function answerOf(error: unknown, { ledger }: Reading): Answer {
  if (error instanceof Malformed) return { type: 'error', code: 'invalid', message: error.message, path: '' }
  if (error instanceof Inadmissible || error instanceof Unanswered) {
    return { type: 'error', code: error.code, message: error.message, path: (error as Inadmissible).path ?? '' }
  }
  ledger.log.warn({ err: error }, 'a read failed')
  return { type: 'error', code: 'failed', message: "the members could not answer: see their nodes' logs", path: '' }
}

/** All that the SDK asks of one replica besides votes and queries, for `ReplicaOptions.services`. */
export function readServices(options: ServiceOptions): Record<string, ReadService> {
  const queue = new ReadQueue()
  function serve<Q, A>(
    topic: Topic<Q, A>,
    service: (reading: Reading, question: Q) => Promise<A>,
  ): [string, ReadService] {
    const answer = async (reading: Reading, body: string): Promise<Answer> => {
      try {
        queue.enter(reading.key)
        const answered = await service(reading, decode(topic.question, body))
        return { type: 'body', body: encodeEnvelope(topic.answer, answered), basis: '' }
      } catch (error) {
        return answerOf(error, reading)
      } finally {
        queue.leave(reading.key, reading.hasTurn)
      }
    }
    return [topic.name, (request, reply) => void answer(new Reading(request, options, queue), request.body).then(reply)]
  }
  return Object.fromEntries([
    serve(SEAL, seal),
    serve(STATUS, status),
    serve(SIMULATE, simulate),
    serve(SNAPSHOT, snapshot),
    serve(AS_OF, asOf),
    serve(FEED, feed),
    serve(HISTORY, history),
    serve(HEADER, header),
    serve(FOLLOWED, followed),
  ])
}
