import type { Hash, Hex, SignedIntent } from '@psephos/core'
import type { Cancel } from '../host.js'
import { encodeBody, hashBody, type Body } from '../wire/body.js'
import type { Bundled } from './bundled.js'
import type { ClientContext, Listener, Reply } from './context.js'
import { Upload, type UploadFailure } from './upload.js'

/** How many rounds of asking may pass before the body is uploaded to another member. */
const ROUNDS = 3

/** `unwanted` once all its transactions have ended, and `lapsed` once one of its grants has. */
export type Placement = 'held' | 'refused' | 'slow' | 'unwanted' | 'lapsed'

/** A driver uploads one body at a time. */
export interface Turns {
  /** Calls back with a member to upload to, once it is this body's turn. It must then `pass`. */
  take(start: (member: Hex) => void): void
  pass(): void
  progress(): void
}

/** Brings one body to enough members: it is uploaded to one, and the others fetch it. */
export class SentBody implements Listener {
  readonly name: Hash
  readonly intents: readonly SignedIntent[]
  readonly #body: Body
  /** When the first of its grants ends. */
  readonly #untilUs: number
  #waiting: ((placement: Placement) => void)[] = []
  /** Those that have ever said that they hold it. */
  readonly #sources = new Set<Hex>()
  /** Those that have said so since it was last asked for. */
  readonly #holders = new Set<Hex>()
  readonly #refusers = new Set<Hex>()
  readonly #tooSlow = new Set<Hex>()
  #upload: Upload | undefined
  #uploads = 0
  /** Since the last upload. */
  #searches = 0
  #length = 0
  #cancelTimer: Cancel | undefined
  #cancelWait: Cancel | undefined

  constructor(
    private readonly context: ClientContext,
    private readonly bundle: readonly Bundled[],
    private readonly turns: Turns,
  ) {
    this.intents = bundle.map(({ intent, byCaller }) => ({ intent, byCaller }))
    this.name = hashBody(
      this.intents,
      bundle.map(({ id }) => id),
    )
    this.#body = { intents: this.intents, byDriver: context.sign({ type: 'body', body: this.name }) }
    this.#untilUs = Math.min(
      ...bundle.map(({ byCaller }) => (byCaller?.statement.type === 'grant' ? byCaller.statement.untilUs : Infinity)),
    )
  }

  /** No member takes a body with a grant that has ended, even for the sake of its other intents. */
  get hasLapsed(): boolean {
    return this.#untilUs <= this.context.time.nowUs()
  }

  /** Before each attempt, as members may have let it go. The answers also show that the uplink is clear for the stamp. */
  place(done: (placement: Placement) => void): void {
    if (this.#waiting.push(done) > 1) return
    this.context.listeners.set(this.name, this)
    for (const members of [this.#holders, this.#refusers, this.#tooSlow]) members.clear()
    if (this.#sources.size > 0) this.#seek(0)
    else this.#queue()
  }

  receive(message: Reply, from: Hex): void {
    const { epochs, uplink } = this.context
    const { quorums } = epochs.current
    if (!epochs.current.memberOf(from)) return
    const upload = this.#upload?.member === from ? this.#upload : undefined
    if (message.type === 'uploaded' && upload?.acknowledge(message.length)) this.turns.progress()
    if (message.type === 'refused') {
      if (this.#refusers.add(from).size >= quorums.oneSound) this.#end('refused')
      else if (upload) this.#queue()
    }
    if (message.type !== 'holding') return
    this.#sources.add(from)
    this.#holders.add(from)
    if (upload) {
      upload.acknowledge(this.#length)
      uplink.delivered(this.#length, upload.startedUs, { member: from, among: quorums.n })
      this.turns.progress()
      this.#endUpload()
      this.#searches = 0
      this.#seek(0)
    }
    this.#review()
  }

  onEpoch(): void {
    this.#holders.clear()
  }

  #queue(): void {
    this.#endUpload()
    const waiting = this.#waiting
    this.turns.take((member) => {
      if (waiting !== this.#waiting) return this.turns.pass()
      const wanted = this.bundle.filter(({ isWaiting }) => isWaiting)
      if (wanted.length === 0) return (this.turns.pass(), this.#end('unwanted'))
      if (this.hasLapsed) return (this.turns.pass(), this.#end('lapsed'))
      const text = encodeBody(this.#body)
      this.#length = text.length
      const body = { name: this.name, text, latestUs: Math.max(...wanted.map(({ intent }) => intent.deadlineUs)) }
      const patienceMs = this.#patienceMs * 2 ** Math.min(++this.#uploads, 3)
      this.#upload = new Upload(this.context, member, body, patienceMs, (failure) => this.#failed(member, failure))
    })
  }

  /** One member's pace may be its own, or a lie. */
  #failed(member: Hex, failure: UploadFailure): void {
    if (failure === 'slow') this.#tooSlow.add(member)
    else this.context.onLate?.(member)
    if (this.#tooSlow.size >= this.context.epochs.current.quorums.oneSound) this.#end('slow')
    else this.#queue()
  }

  #seek(round: number): void {
    const { context } = this
    if (!this.bundle.some(({ isWaiting }) => isWaiting)) return this.#end('unwanted')
    if (this.hasLapsed) return this.#end('lapsed')
    if (round === ROUNDS) return this.#queue()
    const sources = [...this.#sources]
    // The turn carries over from one attempt to the next, or one source could keep a member out of them all.
    const holder = sources.at(-1 - (this.#searches++ % sources.length))!
    for (const { key } of context.epochs.current.members)
      if (!this.#holders.has(key)) context.send(key, { type: 'seekBody', body: this.name, holder })
    this.#cancelTimer = context.clock.after(this.#patienceMs * (round + 1), () => this.#seek(round + 1))
  }

  /** The last members are worth a moment, since only all of them commit in one round trip. */
  #review(): void {
    const { context } = this
    const { members, quorums } = context.epochs.current
    if (this.#holders.size < quorums.live) return
    const missing = members.filter(({ key }) => !this.#holders.has(key) && context.responsivenessOf(key) === 'prompt')
    if (missing.length === 0) this.#end('held')
    else this.#cancelWait ??= context.clock.after(context.genesis.timing.takeoverMs, () => this.#end('held'))
  }

  get #patienceMs(): number {
    return 2 * this.context.genesis.timing.takeoverMs + (4 * this.context.time.delayUs) / 1000
  }

  #endUpload(): void {
    if (!this.#upload) return
    this.#upload.stop()
    this.#upload = undefined
    this.turns.pass()
  }

  /** Nothing more is sent, and no one is told. */
  stop(): void {
    this.#waiting = []
    this.#cancelTimer?.()
    this.#cancelWait?.()
    this.#cancelWait = undefined
    this.#endUpload()
    this.context.listeners.delete(this.name)
  }

  #end(placement: Placement): void {
    const waiting = this.#waiting
    this.stop()
    for (const done of waiting) done(placement)
  }
}
