import { Recent } from '@psephos/core'
import { decodeFrame as decode, type Message } from '../../../packages/protocol/src/wire/messages.js'

/** The protocol's messages for the bundle. A broadcast is decoded once for all its receivers, none of which changes it. */
export * from '../../../packages/protocol/src/wire/messages.js'

const decoded = new Recent<string, readonly Message[]>(48)

export function decodeFrame(frame: string): readonly Message[] {
  let messages = decoded.get(frame)
  if (!messages) decoded.set(frame, (messages = decode(frame)))
  return messages
}
