import { isPlainObject, type Hex } from '@psephos/core'
import { systemClock } from '@psephos/transport/clock'
import { checkOptions } from '../calls/values.js'
import { invalidArgument } from '../error.js'
import { checkShape, FileError } from '../files/shape.js'
import type { GatewayHeaders } from '../gateway/address.js'
import { GatewayConnector } from '../gateway/connector.js'
import { checkSigner } from '../keys/outside-signer.js'
import { generateKey } from '../keys/secret-key.js'
import { Ledger, type OpenOptions } from '../ledger.js'
import { profileSchema, type Profile } from '../profile.js'
import type { AnySigner } from '../secrets/x25519.js'
import type { Connect } from './connector.js'
import { rememberIn } from './memory.js'
import { Connection } from './connection.js'
import { sessionOf } from './session.js'

export interface ConnectOptions extends OpenOptions {
  signer: AnySigner
  /** The network's profile. On Node.js, also the path of its file. */
  profile?: Profile | string | URL
  /** The URL of a node's HTTP server, to go through its gateway. Of several, the next replaces one that fails. */
  gateway?: string | readonly string[]
  /** Sent with each request to `gateway`, for a proxy that authenticates. */
  headers?: GatewayHeaders
  /** The one thing that is trusted. Get it from your own member, never from the gateway. */
  genesisHash?: string
  /** The default for every call, and the longest that connecting may take. */
  timeoutMs?: number
}

/** By route. Users of one process share a driver, so that their calls leave in one frame under one signature. */
const connections = new Map<string, Connection>()

function checkProfile(profile: unknown): Profile {
  try {
    return checkShape(profileSchema, profile, 'profile')
  } catch (error) {
    throw error instanceof FileError ? invalidArgument('', error.message) : error
  }
}

function checkGateways(given: string | readonly string[]): string[] {
  const urls = [given].flat()
  if (urls.length === 0) throw invalidArgument('gateway', "expected the URL of a node's HTTP server")
  return urls.map((url) => {
    if (/^(http|ws)s?:\/\//i.test(url) && URL.canParse(url)) return new URL(url).href.replace(/^ws/, 'http')
    throw invalidArgument('gateway', 'expected a URL such as https://ledger.example.com')
  })
}

const headerSources = new WeakMap<object, number>()

/** Ledgers share a connection only if they would send the same headers. */
function identifyHeaders({ headers, gateway }: ConnectOptions): unknown {
  if (headers === undefined) return undefined
  // A profile's gateways are other members', and must not be sent a credential.
  if (gateway === undefined) throw invalidArgument('headers', 'name the gateway that they are for')
  if (typeof headers === 'function')
    return headerSources.set(headers, headerSources.get(headers) ?? Math.random()).get(headers)
  if (isPlainObject(headers) && Object.values(headers).every((value) => typeof value === 'string')) return headers
  throw invalidArgument('headers', 'expected an object of strings, or a function that gives one')
}

function checkNetwork(given: string | undefined, profile: Profile | undefined): Hex {
  const network = given === undefined ? profile?.genesisHash : String(given).trim().toLowerCase()
  if (network === undefined) throw invalidArgument('', 'give connect a profile, or a gateway and a genesisHash')
  if (!/^[0-9a-f]{64}$/.test(network)) throw invalidArgument('genesisHash', 'expected 64 hex digits')
  if (profile && profile.genesisHash !== network) throw invalidArgument('profile', 'it has another genesisHash')
  return network
}

/** @param direct How to reach a profile's members with no gateway, where the runtime can. */
export async function connectBy(options: ConnectOptions, direct?: (profile: Profile) => Connect): Promise<Ledger> {
  checkOptions(options, [
    'signer',
    'session',
    'profile',
    'gateway',
    'headers',
    'genesisHash',
    'timeoutMs',
    'signal',
    'keepTrying',
    'onConnection',
  ])
  const { signer, session, gateway, headers } = options
  checkSigner(signer)
  if (options.onConnection && typeof options.onConnection !== 'function')
    throw invalidArgument('onConnection', 'expected a function')
  // Before any link is opened.
  sessionOf(signer, session)
  const profile = options.profile === undefined ? undefined : checkProfile(options.profile)
  const network = checkNetwork(options.genesisHash, profile)
  const gateways =
    gateway === undefined && profile && direct ? undefined : checkGateways(gateway ?? profile?.gateways ?? [])

  const headersId = identifyHeaders(options)
  const remember = profile && rememberIn(options.profile as Profile)

  /** Another shard is reached as this one is: directly, or through the same gateways. */
  function connectionTo(to: Hex, profile: Profile | undefined): Connection {
    const shard = to === network ? undefined : to
    const route = JSON.stringify([to, gateways ?? profile!.members, profile?.epoch, headersId, !shard, !gateway])
    let connection = connections.get(route)
    if (!connection) {
      connection = new Connection({
        network: to,
        clock: systemClock,
        // Grants are made to it, so it exists only in this process's memory.
        key: generateKey(),
        connect: gateways ? (listener) => new GatewayConnector(gateways, listener, headers, shard) : direct!(profile!),
        isByAnyGateway: gateways && !gateway,
        since: profile?.epoch,
        onEpoch: (epoch) => void (shard || remember?.(epoch)),
        toShard: (other) => connectionTo(other.genesisHash, { ...other, dial: profile?.dial }),
        onClose: () => connections.delete(route),
      })
      connections.set(route, connection)
    }
    return connection
  }
  const connection = connectionTo(network, profile)
  const ledger = await Ledger.open(connection, signer, options)
  await remember?.(connection.client.epochs.mark)
  return ledger
}
