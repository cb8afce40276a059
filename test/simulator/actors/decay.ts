import { decodeFrame, encodeFrame } from '@psephos/protocol'
import { ifSound, KEYS, Scrub, sectionOf, ChecksumTally, weightOf } from '@psephos/protocol/rows'
import type { Replica } from '@psephos/protocol'
import { faultOn } from '../checks/damage.js'
import type { Cluster } from '../cluster.js'
import { storageOf } from '../inspect.js'
import { ROWS } from '../workload/program.js'
import type { Node } from './node.js'

/** A `forged` row comes with a right checksum and tally, as if a bug had written it: only other members can tell. */
export const HARMS = { changed: 3, removed: 2, added: 1, forged: 2 }
export type Harm = keyof typeof HARMS

const SCRUB_MS = 40

/** A disk that goes bad under a correct replica, and a host that does what a real node does about it. */
export class Decay {
  /** It was harmed, and has not been replaced since. */
  #harm: Harm | undefined
  #forged: readonly [key: string, stored: string] | undefined
  #isMarked = false
  #pass: { replica: Replica; scrub: Scrub; isReading: boolean } | undefined

  constructor(
    private readonly cluster: Cluster,
    readonly node: Node,
  ) {
    const falseAlarm = node.onDamage
    node.onDamage = (detail) => {
      if (!this.#harm) return falseAlarm(detail)
      cluster.reach(`damage noticed, ${this.#harm}`)
      cluster.trace?.note(node.host.name, `finds its disk damaged: ${detail}`)
      this.#isMarked = true
      cluster.timeline.after(1, () => {
        node.crash()
        node.start()
      })
    }
    node.beforeStart = () => this.#open()
    this.#patrol()
  }

  /** A row that is overwritten from the cache, or by a block, is as good as new. */
  get isSound(): boolean {
    const { rows } = this.node.drive
    const isStillForged = this.#forged !== undefined && rows.get(this.#forged[0]) === this.#forged[1]
    return !this.#harm || (!isStillForged && !this.#isMarked && !faultOn(rows))
  }

  strike(harm: Harm): void {
    const { node, cluster } = this
    const { rows } = node.drive
    if (harm === 'forged') node.crash()
    // The protocol's own rows of state are only changed: without one, a replica could say anything.
    const isTarget = (key: string) =>
      harm === 'changed'
        ? key !== KEYS.identity && sectionOf(key) !== 'blocks'
        : key.startsWith(KEYS.state(ROWS)) || (harm === 'removed' && /^(h|j|n)\/|^m\/promises/.test(key))
    const targets = [...rows.keys()].filter(isTarget)
    if (targets.length === 0) return node.start()
    const key = cluster.jitter.pick(targets)
    const stored = rows.get(key)!
    this.#harm = harm
    cluster.reach(`disk row ${harm}`)
    cluster.trace?.note(node.host.name, `has ${key} ${harm} on its disk`)
    // What no checksum shows may be read before it is found. Until then the replica's answers count against f.
    if (harm !== 'changed') node.isByzantine = true

    if (harm === 'removed') return void rows.delete(key)
    if (harm === 'changed') return void rows.set(key, stored.slice(0, -1) + (stored.endsWith('1') ? '2' : '1'))
    const tally = new ChecksumTally(ifSound(KEYS.tally, rows.get(KEYS.tally)))
    const value = ifSound(key, stored)!
    if (harm === 'added') return void rows.set(...tally.store(`${key}-twin`, value))
    tally.move(key, -weightOf(stored))
    this.#forged = tally.store(key, `${value.split(' ')[0]} 987654`)
    rows.set(...this.#forged).set(...tally.row())
    node.start()
  }

  #open(): void {
    const { node } = this
    if (!this.#harm || !(this.#isMarked || faultOn(node.drive.rows, ['votes']))) return
    node.drive.rows = new Map()
    node.markedLost = true
    node.isByzantine = this.#isMarked = false
    this.#harm = undefined
    this.cluster.reach('damage repaired')
  }

  #patrol(): void {
    const { node } = this
    const { replica } = node
    this.cluster.timeline.after(SCRUB_MS, () => this.#patrol())
    if (!replica) return
    if (this.#pass?.replica !== replica) this.#pass = { replica, scrub: new Scrub(storageOf(node)), isReading: false }
    const pass = this.#pass
    if (pass.isReading) return
    pass.isReading = true
    pass.scrub.readSlice(({ isLast }) => {
      pass.isReading = false
      if (isLast) this.#pass = undefined
    })
  }
}

/** It tells every member that its state differs from theirs, and by the same amount as any other such liar. */
export function lieAboutState({ host }: Node): void {
  host.tamper = (frame) => {
    if (!frame.includes('"stateHash"')) return [frame]
    const messages = decodeFrame(frame).map((message) =>
      message.type === 'stateHash' ? { ...message, hash: message.hash + 1 } : message,
    )
    return [encodeFrame(messages)]
  }
}
