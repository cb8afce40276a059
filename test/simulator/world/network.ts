import type { Link, LinkListener } from '@psephos/protocol'
import type { Random } from './random.js'
import { Process, type Timeline } from './timeline.js'

/** A machine. Its process and listener are those of its present life. */
export class Host {
  readonly wall = { skewUs: 0 }
  /** Added to the delay of all that it sends. */
  lagUs = 0
  process: Process | undefined
  listener: LinkListener | undefined
  /** Stands between the program and its links. */
  tamper: ((frame: string, to: Host) => readonly string[]) | undefined
  /** Hears each frame as it was written, before any tampering. */
  overhear: ((frame: string) => void) | undefined
  /** The same, for what comes to it. */
  intercept: ((frame: string, from: Host) => string) | undefined

  constructor(
    readonly name: string,
    /** The key that the transport authenticates. */
    readonly key?: string,
  ) {}
}

export interface Weather {
  /** The longest that most frames take. */
  latencyUs: number
  /** The chance that a frame is held up for as long as `stallUs`. */
  stall: number
  stallUs: number
  drop: number
  duplicate: number
  /** Whether a frame may overtake another on its link. */
  reorder: boolean
}

export const CALM: Weather = { latencyUs: 1500, stall: 0, stallUs: 0, drop: 0, duplicate: 0, reorder: false }

interface End extends Link {
  host: Host
  process: Process
  listener: LinkListener
  open: boolean
  lastArrivalUs: number
}

/** Two hosts that keep dialling each other. */
interface Route {
  hosts: readonly [Host, Host]
  ends: readonly [End, End] | undefined
  /** Without it, they always do. */
  isWanted: (() => boolean) | undefined
}

export interface Wiretap {
  /** A frame left a program. */
  spoken(from: Host, frame: string): void
  /** A frame, perhaps tampered with, is on the wire, whether or not it will arrive. */
  sent(from: Host, to: Host, frame: string): void
  delivered(from: Host, to: Host, frame: string): void
}

export class Network {
  weather = CALM
  #isCut: ((from: Host, to: Host) => boolean) | undefined
  readonly #routes: Route[] = []

  constructor(
    private readonly timeline: Timeline,
    private readonly random: Random,
    private readonly wiretap: Wiretap,
  ) {}

  join(a: Host, b: Host, isWanted?: () => boolean): void {
    const route: Route = { hosts: [a, b], ends: undefined, isWanted }
    this.#routes.push(route)
    this.#dial(route)
  }

  /** The host has changed its mind about whom to dial. A link that neither end wants is closed. */
  redial(host: Host): void {
    for (const route of this.#routes) {
      if (!route.isWanted || !route.hosts.includes(host)) continue
      if (route.isWanted()) this.#dial(route)
      else this.#close(route)
    }
  }

  /** Gives the host a new life. It has no links until `listen`. */
  boot(host: Host): Process {
    return (host.process = new Process(this.timeline, host.wall))
  }

  listen(host: Host, listener: LinkListener): void {
    host.listener = listener
    for (const route of this.#routes) if (route.hosts.includes(host)) this.#dial(route)
  }

  kill(host: Host): void {
    if (host.process) host.process.ended = true
    host.process = host.listener = undefined
    this.reset((a, b) => a === host || b === host)
  }

  /** Sends a frame on the link between two hosts, if they have one, as the first one's program would. */
  send(from: Host, to: Host, frame: string): void {
    const route = this.#routes.find(({ hosts }) => hosts.includes(from) && hosts.includes(to))
    route?.ends?.find(({ host }) => host === from)!.send(frame)
  }

  /** Frames across the cut vanish, and no link opens across it. Links that are open stay so. */
  partition(isCut: (from: Host, to: Host) => boolean): void {
    this.#isCut = isCut
  }

  heal(): void {
    this.#isCut = undefined
    for (const route of this.#routes) this.#dial(route)
  }

  /** Closes links. Each end learns of it in its own time, and they dial again. */
  reset(matches: (a: Host, b: Host) => boolean): void {
    for (const route of this.#routes) if (route.ends && matches(...route.hosts)) this.#close(route)
  }

  #close(route: Route): void {
    for (const end of route.ends ?? []) {
      const close = () => {
        if (end.open) end.listener.closed(end)
        end.open = false
      }
      this.timeline.at(this.timeline.nowUs + this.random.between(500, 10_000), close, end.process)
    }
    route.ends = undefined
    this.#dial(route)
  }

  #dial(route: Route): void {
    const [a, b] = route.hosts
    if (route.ends || !a.listener || !b.listener || route.isWanted?.() === false) return
    this.timeline.at(this.timeline.nowUs + this.random.between(200, 3000), () => {
      if (route.ends || !a.listener || !b.listener || this.#isCut?.(a, b) || this.#isCut?.(b, a)) return
      const ends: [End, End] = [this.#end(a, b, route, () => ends, 0), this.#end(b, a, route, () => ends, 1)]
      route.ends = ends
      for (const end of ends) {
        const open = () => {
          end.open = true
          end.listener.opened(end)
        }
        this.timeline.at(this.timeline.nowUs, open, end.process)
      }
    })
  }

  #end(host: Host, peer: Host, route: Route, ends: () => readonly [End, End], side: 0 | 1): End {
    return {
      host,
      process: host.process!,
      listener: host.listener!,
      open: false,
      lastArrivalUs: 0,
      remoteKey: peer.key,
      send: (original) => {
        this.wiretap.spoken(host, original)
        host.overhear?.(original)
        for (const frame of host.tamper?.(original, peer) ?? [original]) {
          this.wiretap.sent(host, peer, frame)
          if (route.ends !== ends() || this.#isCut?.(host, peer) || this.random.chance(this.weather.drop)) continue
          do this.#carry(frame, host, ends()[1 - side]!)
          while (this.random.chance(this.weather.duplicate))
        }
      },
    }
  }

  #carry(frame: string, from: Host, to: End): void {
    const { latencyUs, stall, stallUs, reorder } = this.weather
    let arrivalUs =
      this.timeline.nowUs + from.lagUs + this.random.between(100, this.random.chance(stall) ? stallUs : latencyUs)
    if (!reorder) to.lastArrivalUs = arrivalUs = Math.max(arrivalUs, to.lastArrivalUs)
    const deliver = () => {
      if (!to.open) return
      const shown = to.host.intercept?.(frame, from) ?? frame
      this.wiretap.delivered(from, to.host, shown)
      to.listener.received(to, shown)
    }
    this.timeline.at(arrivalUs, deliver, to.process)
  }
}
