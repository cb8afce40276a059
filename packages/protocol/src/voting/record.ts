import { timeOf, type AttemptId, type Bundle, type Certificate, type Hex } from '@psephos/core'
import type { Usage } from '../admission/room.js'
import type { Link } from '../host.js'
import type { Writer } from '../state/versions.js'
import { NAMED, type Cast, type Certified, type Contents, type Executed, type Life } from './life.js'

/** A driver may see its outcome. A helper finishes another's attempt, and sees only votes. Another shard sees least. */
export type Role = 'driver' | 'helper' | { readonly shard: Hex }

type Own = Exclude<Life, Certified>

/** All that a replica knows of one attempt above the seal. Only `Attempts` moves its life on. */
export class AttemptRecord {
  readonly timeUs: number
  life: Life = NAMED
  /** Who has asked, and has had no answer yet. */
  readonly waiting: [Link, Role][] = []
  /** For people: the key on which it has waited for an undecided write, if any. */
  heldOn: string | undefined
  /** What it counts for against `usage`. */
  length = 0

  constructor(
    readonly id: AttemptId,
    /** Whose room it takes. */
    public usage: Usage,
  ) {
    this.timeUs = timeOf(id)
  }

  /** Its life, seen through a certificate whose effects are missing. */
  get own(): Own {
    return this.life.stage === 'certified' ? this.life.own : this.life
  }

  /** As `own`, for a caller that knows it to be at one of these stages. */
  at<Name extends Own['stage']>(...stages: Name[]): Extract<Own, { stage: Name }> {
    const { own } = this
    if (!stages.includes(own.stage as Name)) throw new Error(`${this.id} is ${own.stage}, not ${stages.join(' or ')}`)
    return own as Extract<Own, { stage: Name }>
  }

  get contents(): Contents | undefined {
    return this.own.contents
  }

  get executed(): Executed | undefined {
    return 'executed' in this.own ? this.own.executed : undefined
  }

  get writer(): Writer | undefined {
    return 'writer' in this.own ? this.own.writer : undefined
  }

  /** This replica's own vote. */
  get cast(): Cast | undefined {
    const { own } = this
    return 'vote' in own ? own : 'cast' in own ? own.cast : undefined
  }

  /** How many transactions it counts as. */
  get size(): number {
    return this.contents?.ids.length ?? 1
  }

  get certificate(): Certificate | undefined {
    return 'certificate' in this.life ? this.life.certificate : undefined
  }

  get bundle(): Bundle | undefined {
    const { life } = this
    if (life.stage !== 'committed') return undefined
    return { attempt: life.contents.attempt, effects: life.executed.effects, certificate: life.certificate }
  }
}
