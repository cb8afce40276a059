import type { Isolation } from '@psephos/protocol'
import type { Caller, Wait } from '../connection/caller.js'
import { isSameShard } from '../connection/shard.js'
import { Draft } from './draft.js'
import type { Moment } from './reads.js'

/** One run of an interactive transaction: a draft for each shard that it has touched. */
export class Drafts {
  readonly all: Draft[] = []
  readonly #moment: Moment = {}
  #statements = 0
  #ended = false

  constructor(
    readonly wait: Wait,
    readonly isolation: Isolation,
  ) {}

  of(caller: Caller): Draft {
    let draft = this.all.find((one) => isSameShard(one.caller, caller))
    if (!draft) this.all.push((draft = new Draft(caller, this.wait, this.isolation, this.#moment)))
    if (this.#ended) draft.end()
    return draft
  }

  /** Whether a statement has begun and not ended. Its writes would be left out of a commit. */
  get isBusy(): boolean {
    return this.#statements > 0
  }

  /** Whether two names have turned out to mean one shard. Neither draft has then seen the other's writes. */
  get hasTwins(): boolean {
    const touched = this.all.filter(({ isTouched }) => isTouched)
    return touched.some((a) => touched.some((b) => a !== b && isSameShard(a.caller, b.caller)))
  }

  track<T>(statement: Promise<T>): Promise<T> {
    this.#statements++
    return statement.finally(() => this.#statements--)
  }

  /** Takes no more steps, and gives each draft's writes. */
  end(): { draft: Draft; writes: object[] }[] {
    this.#ended = true
    return this.all.map((draft) => ({ draft, writes: draft.end() }))
  }
}
