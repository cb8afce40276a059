import type { LinkListener } from '@psephos/protocol'

export const protocolOf = (version: 1 | 2, network: string): string => `/psephos/${version}/${network}`

export const PEER_IS_OUTDATED = 'it runs Psephos 0.1.0, which speaks version 1 of the link protocol: upgrade it'
export const CLIENT_IS_OUTDATED = 'this network no longer serves Psephos 0.1.0: upgrade the psephos package'

const REQUEST_ID = /\["(?:attempt|read)","([\w-]{1,64})"\]/g
const REFUSALS_A_FRAME = 1024

/** Takes links of version 1, and refuses whatever is asked on them, in the one form that such a client shows its user. */
export const outdatedClients: LinkListener = {
  opened() {},
  closed() {},
  received(link, frame) {
    const subjects = ['']
    for (const [, id] of frame.matchAll(REQUEST_ID)) if (subjects.push(id!) > REFUSALS_A_FRAME) break
    link.send(JSON.stringify([1, [], [], subjects.map((id) => ['refused', id, 'malformed', CLIENT_IS_OUTDATED, 0])]))
  },
}
