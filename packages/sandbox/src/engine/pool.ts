import { Machine } from './machine.js'
import type { Image } from './memory.js'

/** These bound what is kept between calls, and never show in a result. */
export const POOL_LIMITS = {
  machines: 16,
  /** For all of them together. WebAssembly memory never shrinks, so the only way to free it is to drop a machine. */
  sizeBytes: 48 * 1024 * 1024,
  machineBytes: 24 * 1024 * 1024,
} as const

/** The machines that are not running. One that still holds a program's image is far quicker to restore to it. */
export class Pool {
  /** The one that ran last is last. */
  private readonly idle: Machine[] = []
  private idleBytes = 0

  constructor(private readonly module: WebAssembly.Module) {}

  get sizeBytes(): number {
    return this.idleBytes
  }

  /** @param isBusy Whether the program is worth a machine of its own, if there is room. */
  acquire(image: Image, isBusy: boolean): Machine {
    const { idle } = this
    for (let at = idle.length - 1; at >= 0; at--) if (idle[at]!.memory.holds(image)) return this.take(at)
    const hasRoom = idle.length < POOL_LIMITS.machines && this.idleBytes + 2 * image.sizeBytes <= POOL_LIMITS.sizeBytes
    return idle.length === 0 || (isBusy && hasRoom) ? new Machine(this.module) : this.take(0)
  }

  release(machine: Machine): void {
    const { residentBytes } = machine.memory
    if (residentBytes > POOL_LIMITS.machineBytes) return
    this.idle.push(machine)
    this.idleBytes += residentBytes
    while (this.idle.length > POOL_LIMITS.machines || this.idleBytes > POOL_LIMITS.sizeBytes) this.take(0)
  }

  private take(position: number): Machine {
    const { idle } = this
    const machine = idle[position]!
    for (let at = position + 1; at < idle.length; at++) idle[at - 1] = idle[at]!
    idle.pop()
    this.idleBytes -= machine.memory.residentBytes
    return machine
  }
}
