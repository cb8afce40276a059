import type { Rule } from '@psephos/core'
import type { Random } from '../world/random.js'
import { COUNTERS, ROWS, type Step } from './program.js'

/** Makes up transactions and queries. Each run has its own mix, so that rare combinations come up in some. */
export class Generator {
  readonly #rows: string[]
  readonly #steps: Record<'get' | 'put' | 'mix' | 'delete' | 'add' | 'total' | 'scan' | 'book', number>
  readonly #extras: Record<'none' | 'fail' | 'rule' | 'oppose' | 'waver' | 'ponder', number>
  #serial = 0

  constructor(
    private readonly random: Random,
    private readonly members: readonly string[],
  ) {
    this.#rows = [...'abcdef'.slice(0, random.pick([1, 2, 2, 3, 4, 6]))].map((name) => ROWS + name)
    const weight = () => random.pick([0, 1, 3])
    const [get, put, add, total, scan, book] = Array.from({ length: 6 }, weight) as Six
    this.#steps = { get, put, mix: 1 + weight(), delete: weight() / 2, add, total: add && total, scan, book: book / 2 }
    this.#extras = { none: 10, fail: 1, rule: weight(), oppose: weight(), waver: weight(), ponder: weight() / 2 }
  }

  /** What half the rows hold at the genesis. */
  initialRows(): [string, string][] {
    return this.#rows.filter(() => this.random.chance(0.5)).map((key) => [key, String(++this.#serial)])
  }

  transaction(): Step[] {
    const { random } = this
    const steps = this.plain()
    const extra = random.weighted(this.#extras)
    if (extra === 'fail') steps.push(['fail'])
    else if (extra === 'rule') steps.push(['rule', this.#rule(2)], ['oppose', this.someMembers(random.between(0, 1))])
    else if (extra !== 'none') steps.push([extra, this.someMembers(random.pick([1, 1, 2, 2, 3, 5]))])
    return steps
  }

  /** A transaction that every member approves. */
  plain(): Step[] {
    return Array.from({ length: this.random.between(1, 3) }, () => this.#step(this.random.weighted(this.#steps)))
  }

  /** It reads nothing, so only the marks of others' reads can stop it. */
  blind(): Step[] {
    return [this.#step(this.random.weighted({ put: 3, delete: 1, add: this.#steps.add }))]
  }

  /** A link in a chain of updates to one row. Some are opposed, and then what was built on them must be undone. */
  hot(): Step[] {
    const { random } = this
    const steps: Step[] = [['mix', this.#rows[0]!, ++this.#serial]]
    if (random.chance(0.3)) steps.push(this.#step(random.weighted(this.#steps)))
    if (random.chance(0.25)) steps.push([random.pick(['oppose', 'waver']), this.someMembers(random.between(1, 4))])
    return steps
  }

  query(): Step[] {
    const weights = { get: 2, total: this.#steps.add, scan: 1 }
    return Array.from({ length: this.random.between(1, 3) }, () => this.#step(this.random.weighted(weights)))
  }

  /** Reads and writes every row, so anything left undecided stands in its way. */
  sweep(): Step[] {
    return [...this.#rows.map((key): Step => ['mix', key, ++this.#serial]), ['get', `${COUNTERS}x`]]
  }

  someRow(): string {
    return this.random.pick(this.#rows)
  }

  someMembers(count: number): string[] {
    return this.random.sample(this.members, count)
  }

  #step(kind: string): Step {
    const { random } = this
    const row = random.pick(this.#rows)
    switch (kind) {
      case 'put':
      case 'mix':
        return [kind, row, ++this.#serial]
      case 'get':
      case 'delete':
        return [kind, row]
      case 'add':
        // Equal amounts, so that different histories give equal sums.
        return ['add', `${COUNTERS}x`, random.pick([5, 5, -5])]
      case 'total':
        return ['get', `${COUNTERS}x`]
      case 'book':
        return ['book', row, random.between(1, 3)]
      default: {
        const [from, to] = random.pick([
          [ROWS, `${ROWS}~`],
          [row, `${ROWS}~`],
          [ROWS, row],
        ] as const)
        return ['scan', from, to, random.pick([1, 1, 2, 10]), random.chance(0.4)]
      }
    }
  }

  #rule(depth: number): Rule {
    const { random } = this
    const named = this.someMembers(random.pick([1, 2, 3, this.members.length]))
    const parts = named.map(
      (name) => [depth > 1 && random.chance(0.1) ? this.#rule(depth - 1) : name, random.between(1, 2)] as const,
    )
    const total = parts.reduce((sum, [, weight]) => sum + weight, 0)
    return { threshold: random.chance(0.6) ? total : random.between(1, total), parts }
  }
}

type Six = [number, number, number, number, number, number]
