import { existsSync } from 'node:fs'
import type { Faults, Member } from '@psephos/core'
import type { ShardPeers } from '@psephos/protocol'
import { loadProfile } from '@psephos/sdk/files'
import { addressesOf, type Profile } from '@psephos/sdk/profile'
import type { Folder } from './folder.js'
import { pathsOf } from './paths.js'

export interface AddressBook {
  /** The members when the folder's profile was written. */
  readonly lastKnown: readonly Member[]
  /** What they tolerate, if that is stated. */
  readonly faults: Faults | undefined
  /** The same members, with the addresses at which this machine looks for them. */
  locate(members: readonly Member[]): Member[]
  /** The same for another shard, whose members `dial` names as `shard/member`. */
  locateShard(shard: ShardPeers): ShardPeers
}

/** A node that replays old epochs meets old addresses, so it also tries those of the folder's profile. */
export async function readAddressBook({ dir, config, genesis }: Folder): Promise<AddressBook> {
  const { profile } = pathsOf(dir)
  const recorded = existsSync(profile) ? await loadProfile(profile) : undefined
  const { members: lastKnown } = recorded ?? genesis
  const dial = new Map(Object.entries(config.dial))
  return {
    lastKnown,
    faults: recorded?.epoch ? recorded.faults : genesis.faults,
    locate: (members) =>
      members.map((member) => {
        const recent = lastKnown.find(({ key }) => key === member.key)?.addresses ?? []
        const told = dial.get(member.name)
        return {
          ...member,
          addresses: told ? addressesOf(member, genesis, told) : [...new Set([...member.addresses, ...recent])],
        }
      }),
    locateShard: (shard) => ({
      ...shard,
      members: shard.members.map((member) => ({
        ...member,
        addresses: addressesOf(member, shard.genesis, dial.get(`${shard.name}/${member.name}`)),
      })),
    }),
  }
}

/** For a command that connects as the folder's node would. */
export async function readProfileOf(folder: Folder): Promise<Profile> {
  const [profile, book] = await Promise.all([loadProfile(pathsOf(folder.dir).profile), readAddressBook(folder)])
  return { ...profile, members: book.locate(profile.members) }
}
