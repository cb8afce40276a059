/**
 * A cache that keeps what was used lately, in two generations of at most `capacity` weight each. It does less work on
 * a hit than an exact LRU, which matters on paths that every transaction takes several times.
 */
export class Recent<K, V> {
  #young = new Map<K, V>()
  #old = new Map<K, V>()
  #weight = 0

  constructor(
    private readonly capacity: number,
    private readonly weigh: (key: K, value: V) => number = () => 1,
  ) {}

  get(key: K): V | undefined {
    const young = this.#young.get(key)
    if (young !== undefined) return young
    const old = this.#old.get(key)
    if (old !== undefined) this.set(key, old)
    return old
  }

  keys(): K[] {
    return [...new Set([...this.#young.keys(), ...this.#old.keys()])]
  }

  set(key: K, value: V): void {
    const replaced = this.#young.get(key)
    this.#young.set(key, value)
    this.#weight += this.weigh(key, value) - (replaced === undefined ? 0 : this.weigh(key, replaced))
    if (this.#weight < this.capacity) return
    this.#old = this.#young
    this.#young = new Map()
    this.#weight = 0
  }
}
