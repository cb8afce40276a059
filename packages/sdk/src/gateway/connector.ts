import { LIMITS, type Hex } from '@psephos/core'
import type { Link, LinkListener } from '@psephos/protocol'
import * as v from 'valibot'
import type { Connector } from '../connection/connector.js'
import { GatewayAddress, type GatewayHeaders } from './address.js'
import { openPolling, openSocket, type OpenChannel } from './channels.js'
import { downwardSchema, GATEWAY_HEARTBEAT_MS, takePackets, type Downward, type Upward } from './packets.js'

const SILENCE_MS = 3 * GATEWAY_HEARTBEAT_MS
const FIRST_RETRY_MS = 10
const LONGEST_RETRY_MS = 1000
const PROBLEM_LENGTH = 210
/** A gateway that opens again may fail the same way again, and a call that times out meanwhile must say why. */
const PROBLEM_KEPT_MS = 30_000

/**
 * Links to every member through one gateway at a time. Nothing here is trusted: the driver checks members' signatures
 * on all that arrives, so the worst that a gateway can do is stall, and then the next one takes its place.
 */
export class GatewayConnector implements Connector {
  readonly #routes: { gateway: GatewayAddress; open: OpenChannel }[]
  readonly #links = new Map<Hex, Link>()
  readonly #problems = new Map<GatewayAddress, string>()
  #keptUntilMs = 0
  #routeIndex = 0
  #failures = 0
  #aborter = new AbortController()
  #timer: ReturnType<typeof setTimeout> | undefined

  constructor(
    private readonly gateways: readonly string[],
    private readonly listener: LinkListener,
    headers?: GatewayHeaders,
    shard?: Hex,
  ) {
    const channels = typeof WebSocket === 'function' ? [openSocket, openPolling] : [openPolling]
    const addresses = gateways.map((url) => new GatewayAddress(url, headers, shard))
    this.#routes = channels.flatMap((open) => addresses.map((gateway) => ({ gateway, open })))
    this.#open()
  }

  problems(): string[] {
    return [...this.#problems].map(
      ([gateway, problem]) => `${gateway.name}: ${gateway.redact(problem).slice(0, PROBLEM_LENGTH)}`,
    )
  }

  isRefused(): boolean {
    return [...this.#problems.values()].filter((one) => one.startsWith('HTTP 403')).length === this.gateways.length
  }

  stalled(): void {
    const problem = "requests through it get no answer signed by this network's members"
    if (this.#aborter.signal.aborted || this.#links.size === 0) return
    if (this.gateways.length > 1) this.#replace(problem)
    else this.#note(this.#routes[0]!.gateway, problem)
  }

  close(): void {
    clearTimeout(this.#timer)
    this.#aborter.abort()
    for (const member of [...this.#links.keys()]) this.#unlink(member)
  }

  #open(): void {
    const { gateway, open } = this.#routes[this.#routeIndex]!
    const { signal } = (this.#aborter = new AbortController())
    const lost = (reason: string): void => void (signal.aborted || this.#replace(reason))
    const watch = (): void => {
      clearTimeout(this.#timer)
      this.#timer = setTimeout(lost, SILENCE_MS, 'no answer')
    }
    const received = (message: string): void => {
      if (signal.aborted) return
      const packets = parse(message)
      if (!packets || this.#links.size > LIMITS.members) return lost('it does not speak as a Psephos gateway')
      watch()
      if (packets.length === 0) this.#failures = 0
      for (const packet of packets) if (!signal.aborted) this.#deliver(packet, send)
      if (this.#links.size > 0 && Date.now() > this.#keptUntilMs) this.#problems.delete(gateway)
    }
    watch()
    const send = queueing(open(gateway, { received, lost }, signal), signal)
  }

  #deliver(packet: Downward, send: Send): void {
    const { member } = packet
    if (packet.type === 'frame') {
      const link = this.#links.get(member)
      return link && this.listener.received(link, packet.frame)
    }
    this.#unlink(member)
    if (packet.type === 'closed') return
    const link: Link = { remoteKey: member, send: (frame) => send(member, frame) }
    this.#links.set(member, link)
    this.listener.opened(link)
  }

  #unlink(member: Hex): void {
    const link = this.#links.get(member)
    this.#links.delete(member)
    if (link) this.listener.closed(link)
  }

  #note(gateway: GatewayAddress, problem: string): void {
    this.#problems.set(gateway, problem)
    if (this.#links.size > 0) this.#keptUntilMs = Date.now() + PROBLEM_KEPT_MS
  }

  #replace(problem: string): void {
    const { gateway, open } = this.#routes[this.#routeIndex]!
    // A WebSocket that cannot open does not say why, and a request does.
    if (open === openPolling || this.#links.size > 0 || !this.#problems.has(gateway)) this.#note(gateway, problem)
    this.#routeIndex = (this.#routeIndex + 1) % this.#routes.length
    this.close()
    this.#timer = setTimeout(() => this.#open(), Math.min(FIRST_RETRY_MS * 2 ** this.#failures++, LONGEST_RETRY_MS))
  }
}

type Send = (member: Hex, frame: string) => void

/** Keeps frames in order, and uploads a broadcast once. */
function queueing(transmit: ReturnType<OpenChannel>, signal: AbortSignal): Send {
  const queue: Upward[] = []
  let draining = false
  async function drain(): Promise<void> {
    while (queue.length > 0 && !signal.aborted) await transmit(JSON.stringify(takePackets(queue)))
    draining = false
  }
  return (member, frame) => {
    const last = queue.at(-1)
    if (last?.frame === frame && !last.to.includes(member)) last.to.push(member)
    else queue.push({ to: [member], frame })
    if (!draining) queueMicrotask(() => void drain())
    draining = true
  }
}

function parse(message: string): Downward[] | undefined {
  try {
    return v.parse(downwardSchema, JSON.parse(message))
  } catch {
    return undefined
  }
}
