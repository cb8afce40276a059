import { publicKeyFromRaw } from '@libp2p/crypto/keys'
import type { ComponentLogger, ConnectionGater, Libp2p, Logger, PrivateKey } from '@libp2p/interface'
import { tcp } from '@libp2p/tcp'
import type { KeyPair } from '@psephos/core'
import { createLibp2p } from 'libp2p'
import { encrypter } from './encrypter.js'
import { holderOf } from './holder.js'
import type { TransportLimits } from './limits.js'
import { muxer } from './muxer.js'

// libp2p needs it, and Node 20 lacks it.
Promise.withResolvers ??= <T>() => {
  const resolvers = {} as PromiseWithResolvers<T>
  resolvers.promise = new Promise<T>((resolve, reject) => Object.assign(resolvers, { resolve, reject }))
  return resolvers
}

/** libp2p's own logger costs time on every frame even when it is off. */
const ignore = (): void => {}
const silent: Logger = Object.assign(() => {}, { error: ignore, trace: ignore, enabled: false, newScope: () => silent })
const logger: ComponentLogger = { forComponent: () => silent }

/** libp2p only asks its key to sign the handshake, so the secret stays inside the `KeyPair`. */
function identityOf(key: KeyPair): PrivateKey {
  return {
    type: 'Ed25519',
    publicKey: publicKeyFromRaw(key.publicKey),
    sign: (data: Uint8Array) => key.sign(data.subarray()),
  } as unknown as PrivateKey
}

function gater(limits: TransportLimits): ConnectionGater {
  const countByHost = new Map<string, number>()
  return {
    denyInboundConnection(socket) {
      const host = holderOf(socket.remoteAddr.getComponents().at(-2)?.value ?? '')
      const count = countByHost.get(host) ?? 0
      if (count >= limits.connectionsPerHost || socket.status !== 'open') return true
      countByHost.set(host, count + 1)
      const release = (): void => {
        const left = countByHost.get(host)! - 1
        if (left > 0) countByHost.set(host, left)
        else countByHost.delete(host)
      }
      socket.addEventListener('close', release, { once: true })
      return false
    },
    denyInboundEncryptedConnection: (peer) => peer.type !== 'Ed25519',
  }
}

/** js-libp2p over TCP, Noise and yamux, not yet started. Its defaults suit a sparse public mesh, not a server. */
export function createStack(key: KeyPair, listen: readonly string[], limits: TransportLimits): Promise<Libp2p> {
  return createLibp2p({
    start: false,
    privateKey: identityOf(key),
    addresses: { listen: [...listen] },
    transports: [tcp({ maxConnections: limits.connections, backlog: limits.connections })],
    connectionEncrypters: [encrypter],
    streamMuxers: [muxer],
    connectionGater: gater(limits),
    // Links have heartbeats of their own.
    connectionMonitor: { enabled: false },
    connectionManager: {
      // TCP caps inbound connections. A cap here would let callers push members' links out.
      maxConnections: Infinity,
      maxParallelDials: Infinity,
      maxIncomingPendingConnections: limits.connections,
      inboundConnectionThreshold: limits.connectionsPerHost,
      inboundUpgradeTimeout: limits.handshakeMs,
      addressDialTimeout: limits.handshakeMs,
      inboundStreamProtocolNegotiationTimeout: limits.handshakeMs,
      outboundStreamProtocolNegotiationTimeout: limits.handshakeMs,
    },
    logger,
  })
}
