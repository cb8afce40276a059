export { systemClock } from './clock.js'
export type { PeerState } from './dialer.js'
export { TRANSPORT_LIMITS, type TransportLimits } from './limits.js'
export { openTransport, type Transport, type TransportOptions } from './transport.js'
