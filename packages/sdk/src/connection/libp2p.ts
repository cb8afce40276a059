import type { Connect } from './connector.js'
import { addressesOf, type Profile } from '../profile.js'

export function overLibp2p({ genesisHash, members: given, dial }: Profile): Connect {
  const members = given.map((member) => ({ ...member, addresses: dial?.[member.key] ?? member.addresses }))
  const addresses = new Map(members.map((member) => [member.key, member.addresses]))
  return async (listener) => {
    const { openTransport } = await import('@psephos/transport')
    const transport = await openTransport({ network: genesisHash, listener })
    transport.setPeers(members)
    return {
      setMembers: (current, genesis) =>
        transport.setPeers(
          current.map((member) => ({ ...member, addresses: addressesOf(member, genesis, addresses.get(member.key)) })),
        ),
      problems: () => transport.peers().flatMap(({ name, problem }) => (problem ? `${name}: ${problem}` : [])),
      close: () => transport.close(),
    }
  }
}
