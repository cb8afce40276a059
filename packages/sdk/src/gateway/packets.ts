import { LIMITS } from '@psephos/core'
import * as v from 'valibot'
import { hex32 } from '../files/shape.js'

/** What passes between a client and a gateway: JSON arrays of packets. The path carries the version. */
export const GATEWAY_PATH = '/gateway/v2'

/** A gateway says something this often, if only an empty array, so that its silence means that it is gone. */
export const GATEWAY_HEARTBEAT_MS = 2000

/** Made in a function, so that a page's bundle can leave it out. */
export const upwardSchema = /* @__PURE__ */ (() =>
  v.array(v.strictObject({ to: v.pipe(v.array(hex32), v.maxLength(LIMITS.members)), frame: v.string() })))()
/** A frame for the members with these node keys. */
export type Upward = v.InferOutput<typeof upwardSchema>[number]

export const downwardSchema = v.array(
  v.union([
    v.object({ type: v.literal('frame'), member: hex32, frame: v.string() }),
    v.object({ type: v.picklist(['opened', 'closed']), member: hex32 }),
  ]),
)
export type Downward = v.InferOutput<typeof downwardSchema>[number]

/** Takes packets from the front of a queue: at least one, and then as many as fit in about a megabyte. */
export function takePackets<P extends object>(queue: P[]): P[] {
  let count = 0
  for (let length = 0; count < queue.length; count++) {
    length += lengthOf(queue[count]!)
    if (length > 1024 * 1024 && count > 0) break
  }
  return queue.splice(0, count)
}

export function lengthOf(packet: { frame?: string }): number {
  return 100 + (packet.frame?.length ?? 0)
}
