import type { Range, Row } from './execution/executor.js'

/** Everything that the protocol needs of the world. It imports no clock, socket, disk or randomness of its own. */

export type Cancel = () => void

export interface Clock {
  /** Wall time in whole microseconds since 1970. It may be wrong, and may jump. */
  nowUs(): number
  /** Microseconds from any origin. It never jumps. */
  monotonicUs(): number
  after(delayMs: number, action: () => void): Cancel
  /** Runs `action` once the input that has already arrived is delivered (`setImmediate` on Node). */
  defer(action: () => void): void
}

export interface DiskRange extends Range {
  /** The scan may stop once its keys and values have come to this many characters. */
  maxLength?: number
}

/** A put, or with no value a delete. */
export type DiskOperation = readonly [key: string, value: string | undefined]

/**
 * An ordered store of text. No key has a character above U+00FF, so JavaScript's string order is the order of their
 * UTF-8 bytes. A failed read or write is the host's to handle, by ending the process: callbacks only report success.
 */
export interface Disk {
  get(key: string): string | undefined
  /** Reads from one consistent snapshot, taken during this call. `limit` may be `Infinity`. */
  scan(range: DiskRange, done: (rows: Row[]) => void): void
  /** Applies the operations in order and atomically, and calls back once they are fsynced. */
  write(operations: readonly DiskOperation[], done: () => void): void
  /** A replica whose disk cannot do this serves no snapshots. */
  freeze?(): FrozenDisk
}

/** A disk as it was at one moment. It has every write that had been called back, and may have later ones. */
export interface FrozenDisk extends Pick<Disk, 'scan'> {
  /** No scan calls back after this. */
  release(): void
}

/** One end of a connection that carries whole frames, in order while it lasts. */
export interface Link {
  /** The key that the transport authenticated. A replica treats a link as a member's only if this is its node key. */
  readonly remoteKey: string | undefined
  /** Never blocks or throws. A link that cannot keep up drops the frame or closes: the protocol sends again. */
  send(frame: string): void
}

/** What a host tells a replica or a client about its connections. */
export interface LinkListener {
  opened(link: Link): void
  received(link: Link, frame: string): void
  closed(link: Link): void
}

export interface Logger {
  info(fields: object, message: string): void
  warn(fields: object, message: string): void
}
