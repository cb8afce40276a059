import type { Caller } from './caller.js'

/** Whether calls can go through now, for a page to show. */
export interface ConnectionState {
  /** `connecting` lasts a few seconds at most. While `offline`, the SDK goes on trying. */
  readonly state: 'connecting' | 'online' | 'offline'
  /** The members that answer, by name. Both lists are empty until one has. */
  readonly reachable: readonly string[]
  readonly missing: readonly string[]
  /** How many must answer. */
  readonly needed: number
}

const LOOK_MS = 100
const CONNECTING_US = 3_000_000

/** Tells of the present state, and of each change until the ledger is closed. */
export function watchState(caller: Caller, listener: (state: ConnectionState) => void): void {
  const { client, clock } = caller.connection
  let patientUntilUs = clock.monotonicUs() + CONNECTING_US
  let told = ''
  function look(): void {
    if (caller.isClosed) return
    clock.after(LOOK_MS, look)
    const { reach } = client
    const isOnline = client.isReady && reach.reachable.length >= reach.needed
    if (isOnline) patientUntilUs = -Infinity
    const state = isOnline ? 'online' : clock.monotonicUs() < patientUntilUs ? 'connecting' : 'offline'
    const present: ConnectionState = { state, ...reach }
    const text = JSON.stringify(present)
    if (text === told) return
    told = text
    listener(present)
  }
  look()
}
