import type { Hash, Hex } from '@psephos/core'
import type { Cancel } from '../host.js'
import type { ClientContext } from './context.js'

/** An upload starts with the last one's window, up to this, in case the link has slowed since. */
const INHERITED_WINDOW = 128 * 1024
const MIN_WINDOW = 2 * 1024
const MAX_WINDOW = 1024 * 1024
const PIECES_IN_WINDOW = 4
/** How long pieces may keep the driver's other frames waiting. */
const QUEUE_US = 100_000
/** How long an upload runs before its pace is judged. */
const TRIAL_US = 2_000_000
/** It is given up if it would take this many times as long as there is. */
const HOPELESS = 1.5

export type UploadFailure = 'silent' | 'slow'

/**
 * Sends one body to one member, in pieces that the member acknowledges. Few are on their way at a time, so the uplink's
 * queue stays short for everything else, and a slow link can be told from a silent member.
 */
export class Upload {
  readonly startedUs: number
  #sent = 0
  #acknowledged = 0
  /** Where each piece that is on its way ends, and when it left. */
  #pieces: { end: number; sentUs: number }[] = []
  #quickestUs = Infinity
  #silences = 0
  #cancelTimer: Cancel | undefined

  constructor(
    private readonly context: ClientContext,
    readonly member: Hex,
    private readonly body: { name: Hash; text: string; latestUs: number },
    /** How long the member may leave it unanswered. */
    private readonly patienceMs: number,
    private readonly fail: (failure: UploadFailure) => void,
  ) {
    this.startedUs = context.clock.monotonicUs()
    context.uplink.uploadWindow = Math.min(context.uplink.uploadWindow, INHERITED_WINDOW)
    this.#send()
  }

  /** Whether it is news. */
  acknowledge(length: number): boolean {
    if (length === 0 && this.#acknowledged > 0) this.fail('silent')
    if (length <= this.#acknowledged) return false
    const { clock, time, uplink } = this.context
    const nowUs = clock.monotonicUs()
    const piece = this.#pieces.findLast(({ end }) => end <= length)
    this.#pieces = this.#pieces.filter(({ end }) => end > length)
    if (piece) {
      const tookUs = nowUs - piece.sentUs
      this.#quickestUs = Math.min(this.#quickestUs, tookUs)
      const change = (length - this.#acknowledged) * (tookUs > this.#quickestUs + QUEUE_US ? -0.5 : 1)
      uplink.uploadWindow = Math.min(Math.max(uplink.uploadWindow + change, MIN_WINDOW), MAX_WINDOW)
    }
    if (length >= this.body.text.length) return false
    this.#acknowledged = length
    this.#sent = Math.max(this.#sent, length)
    this.#silences = 0
    const elapsedUs = nowUs - this.startedUs
    const neededUs = (elapsedUs * (this.body.text.length - length)) / length
    const isJudged = elapsedUs > TRIAL_US + 20 * time.delayUs
    if (isJudged && neededUs > HOPELESS * (this.body.latestUs - time.nowUs())) this.fail('slow')
    else this.#send()
    return true
  }

  stop(): void {
    this.#cancelTimer?.()
  }

  #send(): void {
    const { context, member } = this
    const { name, text } = this.body
    const { uploadWindow } = context.uplink
    while (this.#sent < text.length && this.#sent - this.#acknowledged < uploadWindow) {
      const from = this.#sent
      const end = (this.#sent = Math.min(from + Math.ceil(uploadWindow / PIECES_IN_WINDOW), text.length))
      context.send(member, { type: 'piece', body: name, length: text.length, from, text: text.slice(from, end) })
      this.#pieces.push({ end, sentUs: context.clock.monotonicUs() })
    }
    this.stop()
    this.#cancelTimer = context.clock.after(this.patienceMs, () => {
      if (this.#silences++ > 0 || context.responsivenessOf(member) === 'down') return this.fail('silent')
      this.#sent = this.#acknowledged
      this.#pieces = []
      context.uplink.uploadWindow = MIN_WINDOW
      this.#send()
    })
  }
}
