import { hashGenesis, LIMITS, type EpochMark, type Faults, type Genesis, type Member } from '@psephos/core'
import * as v from 'valibot'
import { hex32, stamp } from './files/shape.js'

export const addressSchema = v.pipe(
  v.string(),
  v.maxLength(300),
  v.regex(
    /^\/(ip4|ip6|dns|dns4|dns6)\/[^/\s]+\/tcp\/\d{1,5}$/,
    'expected an address such as /dns/ledger.example.com/tcp/7400 or /ip4/192.0.2.1/tcp/7400',
  ),
)

const memberSchema = v.object({
  name: v.pipe(v.string(), v.maxLength(64)),
  key: hex32,
  addresses: v.pipe(v.array(addressSchema), v.maxLength(8), v.readonly()),
})

const count = v.pipe(v.number(), v.safeInteger(), v.minValue(0))

export const profileSchema = v.object({
  // Version 1 has no epoch, and is otherwise the same.
  ...stamp('psephos-profile', [1, 2]),
  genesisHash: hex32,
  /** The latest that was seen, once the membership has changed. No earlier committee is believed. */
  epoch: v.optional(v.object({ number: v.pipe(v.number(), v.safeInteger(), v.minValue(1)), header: hex32 })),
  members: v.pipe(v.array(memberSchema), v.minLength(1), v.maxLength(LIMITS.members), v.readonly()),
  /** In a node's own folder: what that epoch tolerates, for when its database cannot say. */
  faults: v.optional(v.object({ f: count, t: count })),
  /** Where to look for nodes of other shards, by key, before the addresses that the ledger has. */
  dial: v.optional(v.record(hex32, memberSchema.entries.addresses)),
  /** Base URLs of nodes' HTTP servers. */
  gateways: v.optional(v.array(v.pipe(v.string(), v.url('expected a URL'))), []),
})

/** All that a client needs to reach a network. Only `genesisHash` and `epoch` are trusted: the rest says where to ask. */
export type Profile = v.InferOutput<typeof profileSchema>

export function profileOf(
  genesis: Genesis,
  gateways: string[] = [],
  members: readonly Member[] = genesis.members,
  epoch?: EpochMark,
  faults?: Faults,
): Profile {
  return {
    format: 'psephos-profile',
    version: 2,
    genesisHash: hashGenesis(genesis),
    ...(epoch && { epoch }),
    ...(faults && { faults }),
    members,
    gateways,
  }
}

/**
 * Where to look for a member, given where this machine has been told to. What it was told wins, as it may name a proxy,
 * but a member that has joined or moved by vote is also looked for where the ledger says.
 */
export function addressesOf(member: Member, genesis: Genesis, told: readonly string[] | undefined): readonly string[] {
  const founded = genesis.members.find(({ name }) => name === member.name)?.addresses
  if (told && founded?.join() === member.addresses.join()) return told
  return [...new Set([...(told ?? []), ...member.addresses])]
}
