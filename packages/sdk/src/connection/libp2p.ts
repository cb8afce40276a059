import type { Connect } from './connector.js'
import type { Profile } from '../profile.js'

export function overLibp2p({ genesisHash, members }: Profile): Connect {
  // For the nodes that it lists, the profile knows best how this machine reaches them.
  const addresses = new Map(members.map((member) => [member.key, member.addresses]))
  return async (listener) => {
    const { openTransport } = await import('@psephos/transport')
    const transport = await openTransport({ network: genesisHash, listener })
    transport.setPeers(members)
    return {
      setMembers: (current) =>
        transport.setPeers(
          current.map((member) => ({ ...member, addresses: addresses.get(member.key) ?? member.addresses })),
        ),
      problems: () => transport.peers().flatMap(({ name, problem }) => (problem ? `${name}: ${problem}` : [])),
      close: () => transport.close(),
    }
  }
}
