import { statfs } from 'node:fs/promises'

/** `low` stops this node's votes. `full` also holds back its writes, for it would go on storing what others commit. */
export type DiskRoom = 'enough' | 'low' | 'full'

const CHECK_MS = 500

export async function freeDiskMb(dir: string): Promise<number> {
  const { bavail, bsize } = await statfs(dir)
  return Math.floor((bavail * bsize) / 2 ** 20)
}

/** It takes a tenth more room to leave a state than to enter it, so that a node at the edge does not flap. */
export function roomOf(freeMb: number, minFreeMb: number, before: DiskRoom): DiskRoom {
  if (freeMb < (minFreeMb / 2) * (before === 'full' ? 1.1 : 1)) return 'full'
  return freeMb < minFreeMb * (before === 'enough' ? 1 : 1.1) ? 'low' : 'enough'
}

export class DiskWatch {
  freeMb = 0
  room: DiskRoom = 'enough'
  #timer: NodeJS.Timeout | undefined

  constructor(
    private readonly dir: string,
    private readonly minFreeMb: number,
    private readonly changed: () => void,
  ) {}

  async start(): Promise<void> {
    await this.#check()
    this.#timer = setInterval(() => void this.#check(), CHECK_MS)
  }

  stop(): void {
    clearInterval(this.#timer)
  }

  async #check(): Promise<void> {
    // A folder that cannot be measured, as when it has been removed, has no room to be trusted.
    this.freeMb = await freeDiskMb(this.dir).catch(() => 0)
    const room = roomOf(this.freeMb, this.minFreeMb, this.room)
    if (room === this.room) return
    this.room = room
    this.changed()
  }
}
