/** Seeds this far apart share a plot, and differ in their delays and losses. */
export const PLOTS = 1_000_000

/** A seeded generator (sfc32). Everything that varies in a run comes from one of these. */
export class Random {
  #a: number
  #b = 0x243f6a88
  #c = 0x9e3779b9 | 0
  #count = 1

  constructor(seed: number) {
    this.#a = seed | 0
    for (let round = 0; round < 16; round++) this.fraction()
  }

  /** From 0 up to 1. */
  fraction(): number {
    const sum = (this.#a + this.#b + this.#count) | 0
    this.#count = (this.#count + 1) | 0
    this.#a = this.#b ^ (this.#b >>> 9)
    this.#b = (this.#c + (this.#c << 3)) | 0
    this.#c = (((this.#c << 21) | (this.#c >>> 11)) + sum) | 0
    return (sum >>> 0) / 2 ** 32
  }

  /** A whole number, with both ends included. */
  between(low: number, high: number): number {
    return low + Math.floor(this.fraction() * (high - low + 1))
  }

  chance(probability: number): boolean {
    return probability > 0 && this.fraction() < probability
  }

  pick<T>(items: readonly T[]): T {
    return items[this.between(0, items.length - 1)]!
  }

  weighted<Name extends string>(weights: Readonly<Record<Name, number>>): Name {
    const entries = Object.entries(weights) as [Name, number][]
    let left = this.fraction() * entries.reduce((sum, [, weight]) => sum + weight, 0)
    return entries.find(([, weight]) => (left -= weight) < 0)![0]
  }

  /** Up to `count` different items, in random order. */
  sample<T>(items: readonly T[], count = items.length): T[] {
    const left = [...items]
    return Array.from(
      { length: Math.min(count, items.length) },
      () => left.splice(this.between(0, left.length - 1), 1)[0]!,
    )
  }

  bytes(length: number): Uint8Array {
    const bytes = new Uint8Array(length)
    for (let at = 0; at < length; at++) bytes[at] = this.between(0, 255)
    return bytes
  }
}
