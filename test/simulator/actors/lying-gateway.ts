import { type Committee, type Hex, type Signed } from '@psephos/core'
import { decodeFrame, encodeFrame, type Message, type MessageOf } from '@psephos/protocol'
import { hashAnswer } from '../../../packages/protocol/src/wire/messages.js'
import type { Cluster } from '../cluster.js'
import { someCommittee } from '../inspect.js'
import type { Host } from '../world/network.js'
import { Counterfeiter } from './counterfeiter.js'

export const FORGED_ANSWER = { type: 'body', body: '["returned",["forged"]]', basis: '' } as const

export function forgedAnswerTo({ byCaller, timeUs }: MessageOf<'ask'>) {
  return { type: 'answer', read: byCaller.statement.id, timeUs, hash: hashAnswer(FORGED_ANSWER) } as const
}

/** A gateway that lies. It has no key, but sees all of its client's frames, and may hand it any from any member. */
export class LyingGateway {
  constructor(
    private readonly cluster: Cluster,
    private readonly client: Host,
  ) {}

  /** `react` sees each message that the client sends, once however many members it goes to. */
  watch(react: (message: Message) => void): void {
    let last = ''
    this.client.tamper = (frame) => {
      if (frame !== last) decodeFrame((last = frame)).forEach(react)
      return [frame]
    }
  }

  /** Holds up what the client sends. Call it after `watch`. */
  delay(delayMsOf: (message: Message) => number): void {
    const { client, cluster } = this
    const pass = client.tamper
    let isReleasing = false
    client.tamper = (frame, to) => {
      if (isReleasing) return [frame]
      const delayMs = Math.max(0, ...decodeFrame(frame).map(delayMsOf))
      const release = () => {
        isReleasing = true
        cluster.network.send(client, to, frame)
        isReleasing = false
      }
      const passed = pass?.(frame, to) ?? [frame]
      if (delayMs === 0) return passed
      cluster.timeline.after(delayMs, release, client.process)
      return []
    }
  }

  rewrite(change: (message: Message, from: Host) => Message | Message[]): void {
    this.client.intercept = (frame, from) =>
      from.tamper ? frame : encodeFrame(decodeFrame(frame).flatMap((message) => change(message, from)))
  }

  /** It arrives before any member could answer. */
  hand(from: Hex, messages: readonly Message[]): void {
    const { process, listener } = this.client
    process!.defer(() => listener!.received({ remoteKey: from, send() {} }, encodeFrame(messages)))
  }

  /** Offers false epoch changes, and a false end to each of the client's next few attempts and reads. */
  forge(): void {
    const counterfeiter = new Counterfeiter(this.cluster)
    let [welcomes, requests] = [2, 3]
    this.rewrite((message) => {
      const committee = someCommittee(this.cluster)
      if (message.type !== 'welcome' || !committee || welcomes-- <= 0) return message
      return { ...message, changes: [...message.changes, ...counterfeiter.epochChanges(committee)] }
    })
    this.watch((message) => {
      const committee = someCommittee(this.cluster)
      if ((message.type !== 'attempt' && message.type !== 'ask') || !committee || requests-- <= 0) return
      this.hand(committee.members[0]!.key, falseReplies(counterfeiter, message, committee))
    })
  }

  stop(): void {
    this.client.tamper = this.client.intercept = undefined
  }
}

function falseReplies(counterfeiter: Counterfeiter, request: Message, committee: Committee): Message[] {
  if (request.type === 'ask') {
    const answerBy = (byMember: Signed<'answer'>) => ({ type: 'answer', answer: FORGED_ANSWER, byMember }) as const
    return counterfeiter.eachMember(forgedAnswerTo(request), committee).map(answerBy)
  }
  if (request.type !== 'attempt') return []
  const { attempt } = request.attempt.byDriver.statement
  const rejection = { type: 'abort', attempt, reason: 'policy', detail: '', path: '' } as const
  return [
    ...counterfeiter.aborts(attempt, committee).map((certificate) => ({ type: 'decided', certificate }) as const),
    ...counterfeiter
      .receipts(request.attempt, committee)
      .map((receipt) => ({ type: 'receipt', attempt, receipt }) as const),
    ...counterfeiter.eachMember(rejection, committee).map((vote) => ({ type: 'vote', vote, openings: [] }) as const),
  ]
}
