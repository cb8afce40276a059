import type { Hex, SealedHeader } from '@psephos/core'
import type { Cancel, Link } from '../host.js'
import type { Context } from '../context.js'
import type { Archive } from '../storage/archive.js'
import type { Downloads } from '../admission/downloads.js'
import type { Frozen, Storage } from '../storage/storage.js'
import type { MessageOf } from '../wire/messages.js'
import { hashPage, readPage } from './page.js'

/** Each member may hold one snapshot here, and all other keys together this many. */
const GUEST_SNAPSHOTS = 4
const UNUSED_MS = 10 * 60_000
const MAX_LEAD_US = 60_000_000

interface Pin {
  throughUs: number
  /** Once the ledger is sealed that far. */
  state: { frozen: Frozen; head: Hex; block: SealedHeader } | undefined
  /** Only the latest request is kept, and one page is read at a time. */
  waiting: { link: Link; ask: MessageOf<'askState'> } | undefined
  isReading: boolean
  cancelLapse: Cancel | undefined
}

interface Needs extends Context {
  storage: Pick<Storage, 'freeze'>
  archive: Pick<Archive, 'sealed' | 'header'>
  downloads: Pick<Downloads, 'lastHeightFor'>
}

/** Serves the state as of a time that the asker gives to every member (docs/protocol.md, "Snapshots"). */
export class SnapshotSource {
  readonly #pins = new Map<Hex, Pin>()

  constructor(private readonly needs: Needs) {}

  serve(link: Link, ask: MessageOf<'askState'>): void {
    const { archive, downloads, clock } = this.needs
    const key = link.remoteKey!
    if (downloads.lastHeightFor(link.remoteKey) !== Infinity) return
    const pin = this.#pins.get(key)?.throughUs === ask.throughUs ? this.#pins.get(key) : this.#newPin(link, ask)
    if (!pin) return this.#reply(link, ask, null)
    pin.waiting = { link, ask }
    pin.cancelLapse?.()
    pin.cancelLapse = clock.after(UNUSED_MS, () => this.#release(key))
    this.reach(archive.sealed.throughUs)
    this.#answer(pin)
  }

  /** The sealed state, as it is now, is the state through this time. */
  reach(throughUs: number): void {
    const { archive, storage } = this.needs
    for (const [key, pin] of this.#pins) {
      if (pin.state || pin.throughUs > throughUs) continue
      const block = archive.header(archive.sealed.height)
      const frozen = block && storage.freeze()
      if (!frozen) this.#release(key)
      else {
        pin.state = { frozen, head: archive.sealed.head, block }
        this.#answer(pin)
      }
    }
  }

  stop(): void {
    for (const key of this.#pins.keys()) this.#release(key)
  }

  #newPin(link: Link, { throughUs, from }: MessageOf<'askState'>): Pin | undefined {
    const { archive, peers } = this.needs
    const { height, throughUs: sealedUs } = archive.sealed
    const earliestUs = archive.header(height)?.header.throughUs ?? Infinity
    if (throughUs < earliestUs || throughUs > sealedUs + (from === '' ? MAX_LEAD_US : 0)) return undefined
    this.#release(link.remoteKey!)
    const guests = [...this.#pins.keys()].filter((key) => !peers.committee.memberOf(key))
    if (!peers.isMember(link) && guests.length >= GUEST_SNAPSHOTS) return undefined
    const pin = { throughUs, state: undefined, waiting: undefined, isReading: false, cancelLapse: undefined }
    this.#pins.set(link.remoteKey!, pin)
    return pin
  }

  #answer(pin: Pin): void {
    const { state, waiting } = pin
    if (!state || !waiting || pin.isReading) return
    const { link, ask } = waiting
    pin.waiting = undefined
    pin.isReading = true
    readPage(state.frozen, ask.from, (page) =>
      this.needs.clock.defer(() => {
        pin.isReading = false
        const digest = hashPage(state.head, ask.from, page)
        const contents = ask.withRows ? { block: state.block, ...page } : null
        this.#reply(link, ask, { digest, contents })
        this.#answer(pin)
      }),
    )
  }

  #reply(link: Link, { throughUs, from }: MessageOf<'askState'>, page: MessageOf<'state'>['page']): void {
    this.needs.peers.send(link, { type: 'state', throughUs, from, sealedUs: this.needs.archive.sealed.throughUs, page })
  }

  #release(key: Hex): void {
    const pin = this.#pins.get(key)
    pin?.cancelLapse?.()
    pin?.state?.frozen.disk.release()
    this.#pins.delete(key)
  }
}
