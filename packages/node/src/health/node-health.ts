import { setTimeout as sleep } from 'node:timers/promises'
import type { AttemptRecord, Link, LinkListener, Logger, Replica } from '@psephos/protocol'
import type { Folder } from '../folder/folder.js'
import type { LevelDisk } from '../storage/level-disk.js'
import { DiskWatch } from './disk-watch.js'

const DRAIN_MS = 1000

/** Stands between the links and the replica, and keeps it from voting while its host is in no state to. */
export class NodeHealth implements LinkListener {
  readonly diskWatch: DiskWatch
  isDraining = false
  #isOutdated = false
  #hold: string | undefined

  constructor(
    { dir, config }: Folder,
    private readonly replica: Replica,
    private readonly disk: LevelDisk,
    log: Logger,
  ) {
    this.diskWatch = new DiskWatch(dir, config.minFreeDiskMb, () => {
      const { room, freeMb } = this.diskWatch
      if (room !== 'enough') log.warn({ code: 'DISK_LOW', freeMb }, `DISK_LOW: make room under ${dir}`)
      this.#review()
    })
  }

  opened(link: Link): void {
    this.replica.opened(link)
  }

  /** While writes are held the replica stands still, and frames would only grow stale in its memory. */
  received(link: Link, frame: string): void {
    if (this.diskWatch.room !== 'full') this.replica.received(link, frame)
  }

  closed(link: Link): void {
    this.replica.closed(link)
  }

  markOutdated(): void {
    this.#isOutdated = true
    this.#review()
  }

  holdVotes(reason: string | undefined): void {
    this.#hold = reason
    this.#review()
  }

  /** Casts no more votes, and waits briefly: a driver may still need this node to log a decision on those it cast. */
  async drain(): Promise<void> {
    this.isDraining = true
    this.#review()
    const { attempts } = this.replica.ledger
    const records = [...attempts.all()]
    const isOpen = ({ cast, certificate, id }: AttemptRecord): boolean =>
      cast !== undefined && !certificate && !attempts.isSealed(id)
    const deadlineMs = performance.now() + DRAIN_MS
    while (records.some(isOpen) && performance.now() < deadlineMs) await sleep(10)
  }

  #review(): void {
    const { room } = this.diskWatch
    const reasons = { DRAINING: this.isDraining, DISK_LOW: room !== 'enough', OUTDATED: this.#isOutdated }
    this.replica.suspendVoting(Object.entries(reasons).find(([, holds]) => holds)?.[0] ?? this.#hold)
    this.disk.hold(room === 'full')
  }
}
