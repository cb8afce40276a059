/** The records of other shards, and the origins that they are made from. */
import { t, table, type Context, type Infer } from 'psephos/contract'
import { refuse, system } from '@psephos/contract/system'
import { checkAddresses } from './committee.js'

const NAME = /^[a-z][a-z0-9-]{0,39}$/

export const shardName = t.string({ max: 200 })
export const hash = t.string({ min: 64, max: 64 })
export const originText = t.string({ max: 900_000 })

const origin = t.object({
  text: originText,
  genesisHash: hash,
  isOwn: t.boolean(),
  epoch: t.int(),
  /** The hash of the header that began that epoch, unless it is the first. */
  epochHeader: t.optional(hash),
  members: t.array(t.object({ name: t.string(), key: t.string(), addresses: t.array(t.string()) })),
  f: t.int(),
  t: t.int(),
})
export type Origin = Infer<typeof origin>

/** By the hash of their text. Each has been checked, so a proposal need only name one. */
export const origins = table(origin, { key: t.string() })

type Ctx = Context<{ origins: typeof origins }>

export function uploadedOrigin(ctx: Ctx, id: string): Origin {
  return ctx.state.origins.get(id) ?? refuse('UNKNOWN_ORIGIN', `no origin with the hash ${id} has been uploaded`)
}

/** Contracts trust a shard by its name, so a name never passes to another shard, nor a shard to another name. */
export function checkShardName(name: string, genesisHash?: string): void {
  if (!NAME.test(name))
    refuse(
      'INVALID_NAME',
      "a shard's name has up to 40 lower-case letters, digits and hyphens, and starts with a letter",
    )
  const { name: own, links } = system('shards')
  if (name === own) refuse('NAME_IN_USE', `${name} is this shard's own name: give the other one another`, { name })
  for (const link of links) {
    if (link.name === name && link.genesisHash !== genesisHash)
      refuse('NAME_IN_USE', `${name} is the name of the shard ${link.genesisHash}, and no name is used twice`, { name })
    if (link.name !== name && link.genesisHash === genesisHash)
      refuse('ALREADY_NAMED', `that shard is known here as ${link.name}, and keeps that name`, { name: link.name })
  }
}

export function link(
  ctx: Ctx,
  name: string,
  { text, genesisHash, isOwn, epoch, epochHeader, members, f, t }: Origin,
  mayBeHome: boolean,
) {
  if (isOwn) refuse('OWN_SHARD', 'a shard cannot be linked to itself')
  checkShardName(name, genesisHash)
  checkAddresses(members.flatMap(({ addresses }) => addresses))
  system('recordShard', { name, genesisHash, isLinked: true, mayBeHome, origin: text })
  const linked = { name, genesisHash, mayBeHome, epoch, epochHeader, members: members.map(({ name }) => name), f, t }
  ctx.emit('Linked', linked)
  return linked
}
