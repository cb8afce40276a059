/** What running code learns of shards: `ctx.shard`, `ctx.linked` and `ctx.claim`. Nothing is read until it asks. */
import type { LinkedCall } from '@psephos/contract'
import { argumentsLength, decodeValue, encodeValue, own, quote } from '@psephos/core'
import type { Request, StateReader } from '@psephos/protocol'
import { shardsIn } from '@psephos/protocol/shards'
import type { Fuel } from '../../engine/index.js'
import { listed, refusal, type Failed } from '../failed.js'
import { HOST_COSTS } from '../limits.js'

export type Source = readonly [shard: string, contract: string, method: string]

type Args = Record<string, unknown>
type Call = LinkedCall<Args>

/**
 * The arguments are as their own shard reads them, however the caller spelt them.
 * @throws InvalidValue, for a text that their own shard refuses too
 */
export function decoded({ id, shard, caller, contract, method, args }: NonNullable<Request['linked']>[number]): Call {
  return { id, shard, caller, contract, method, args: (decodeValue(args) ?? {}) as Args }
}

/** The arguments may be as deep as any value, so they are encoded apart. */
function textOf({ args, ...call }: Call): string {
  return `{"args":${encodeValue(args)},${encodeValue(call).slice(1)}`
}

function keyOf(source: Source, args: Args): string {
  return JSON.stringify(source) + encodeValue(args)
}

function fieldsThatDiffer(a: Args, b: Args): string[] {
  return Object.keys({ ...a, ...b }).filter((field) => encodeValue(own(a, field)) !== encodeValue(own(b, field)))
}

/** Those that differ in the fewest fields. It reads `wanted` once, as that is all that the claim has paid for. */
function nearestTo(wanted: Args, all: readonly Args[]): Args[] {
  const texts = new Map(Object.entries(wanted).map(([field, value]) => [field, encodeValue(value)]))
  const distances = all.map((args) => {
    const entries = Object.entries(args)
    const extra = entries.filter(([field]) => !texts.has(field))
    const equal = entries.filter(([field, value]) => texts.get(field) === encodeValue(value))
    return texts.size + extra.length - equal.length
  })
  const least = Math.min(...distances)
  return all.filter((_, at) => distances[at] === least)
}

export class ShardView {
  #name: string | undefined
  #calls: Call[] | undefined
  #text: string | undefined
  /**
   * Alike calls, the last first. A linked call is seen by one transaction, which commits once. So to be claimed once
   * here is to be claimed once for ever, and no state need remember it.
   */
  #unclaimed: Map<string, Call[]> | undefined

  constructor(
    private readonly request: Request,
    private readonly state: StateReader,
    private readonly fuel: Fuel,
  ) {}

  get name(): string {
    return (this.#name ??= shardsIn(this.state).name)
  }

  linkedText(): string {
    return this.#charged((this.#text ??= `[${this.#linked().map(textOf).join(',')}]`))
  }

  /** Gives the value text of the call. */
  claim(claimant: string, source: Source, args: Args): string {
    if (Object.hasOwn(args, 'destination'))
      throw refusal('INVALID_VALUE', "leave destination out of a claim's arguments: it is always the claiming contract")
    const wanted = { ...args, destination: { genesisHash: this.request.network, contract: claimant } }
    const alike = (this.#unclaimed ??= this.#index()).get(keyOf(source, wanted))
    const call = alike?.pop()
    if (call) return this.#charged(textOf(call))
    const [shard, contract, method] = source
    const name = `${contract}.${method} in the shard ${quote(shard)}`
    throw alike
      ? refusal('ALREADY_CLAIMED', `${claimant} claims a call of ${name}, and each that fits has been claimed`)
      : this.#whyNone(source, wanted, `${claimant} claims a call of ${name}`)
  }

  #linked(): Call[] {
    if (this.#calls) return this.#calls
    const { linked = [] } = this.request
    this.fuel.charge(HOST_COSTS.row * linked.length + HOST_COSTS.character * argumentsLength(linked))
    return (this.#calls = linked.map(decoded))
  }

  #charged(text: string): string {
    this.fuel.charge(HOST_COSTS.character * text.length)
    return text
  }

  #index(): Map<string, Call[]> {
    const index = new Map<string, Call[]>()
    for (const call of this.#linked().toReversed()) {
      const key = keyOf([call.shard, call.contract, call.method], call.args)
      if (!index.has(key)) index.set(key, [])
      index.get(key)!.push(call)
    }
    return index
  }

  /** The caller reads this, and may not be meant to know what the contract wants. So it names fields, not values. */
  #whyNone([shard, contract, method]: Source, wanted: Args, claims: string): Failed {
    const none = (problem: string): Failed => refusal('NOTHING_TO_CLAIM', `${claims}, ${problem}`)
    if (!this.request.linked) return none('and this transaction spans no other shard: send both calls in one batch')
    const fromShard = this.#linked().filter((call) => call.shard === shard)
    if (fromShard.length === 0) return none("and none of that shard's calls is disclosed: see the option disclose")
    const candidates = fromShard.filter((call) => call.contract === contract && call.method === method)
    if (candidates.length === 0) return none('and the transaction has none')
    const nearest = nearestTo(
      wanted,
      candidates.map((call) => Object(call.args) as Args),
    )
    const destination = encodeValue(wanted.destination)
    const isMisdirected = (args: Args): boolean => encodeValue(own(args, 'destination')) !== destination
    const fields = fieldsThatDiffer(wanted, nearest.find(isMisdirected) ?? nearest[0]!)
    if (fields.join() === 'destination')
      return refusal('WRONG_DESTINATION', `${claims}, whose destination must be ${destination}`)
    return none(`and the nearest differs in: ${listed(fields)}`)
  }
}
