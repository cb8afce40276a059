import { LIMITS } from '@psephos/core'
import { MAIN_SHARD } from '@psephos/protocol/shards'
import { InvalidArgumentError } from 'commander'
import { wholeNumber } from '../frame/command.js'

export interface ShardPlan {
  name: string
  /** By default, all. */
  members?: string[]
}

/** The parser of `--shards`. It gives the shards besides `main`. */
export function shardsOption(text: string, earlier: ShardPlan[] = []): ShardPlan[] {
  const plans = [...earlier, ...(/^[-\d]/.test(text) ? numbered(text) : [named(text)])]
  const names = [MAIN_SHARD, ...plans.map(({ name }) => name)]
  const twice = names.find((name, index) => names.indexOf(name) < index)
  if (twice) throw new InvalidArgumentError(`There is a shard named ${twice} already.`)
  if (names.length > LIMITS.spanShards) throw new InvalidArgumentError(`Give at most ${LIMITS.spanShards} shards.`)
  return plans
}

function numbered(text: string): ShardPlan[] {
  const count = wholeNumber(1, LIMITS.spanShards)(text)
  return Array.from({ length: count - 1 }, (_, index) => ({ name: `shard-${index + 2}` }))
}

function named(text: string): ShardPlan {
  const [, name, list] = /^([a-z][a-z0-9-]{0,39})(?:=(.*[^\s,].*))?$/.exec(text) ?? []
  if (!name) throw new InvalidArgumentError('Give a number, or a name and its members, as in bonds=member-1,member-2.')
  return { name, members: list?.split(/[\s,]+/).filter(Boolean) }
}
