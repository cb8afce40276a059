import { VAULT_MARK } from '../workload/program.js'
import type { Host } from '../world/network.js'
import { Violation } from './violation.js'

const MARK = /hush-\w+/g

/**
 * Every secret has a mark in its text. A client may be sent only the marks that it has sent itself, and so never that
 * of the vault, which only the contract names.
 */
export class Secrecy {
  readonly #marks = new Set([VAULT_MARK])
  readonly #known = new Map<Host, Set<string>>()
  readonly #ignored = new Set<Host>()

  newMark(): string {
    const mark = `hush-${(1e6 + 7919 * this.#marks.size).toString(36)}`
    this.#marks.add(mark)
    return mark
  }

  /** For one that overhears all frames anyway, and replays them. */
  ignore(host: Host): void {
    this.#ignored.add(host)
  }

  sentByClient(client: Host, frame: string): void {
    if (!frame.includes('hush-')) return
    this.#known.set(client, new Set([...(this.#known.get(client) ?? []), ...(frame.match(MARK) ?? [])]))
  }

  sentToClient(node: Host, client: Host, frame: string): void {
    if (!frame.includes('hush-') || this.#ignored.has(client)) return
    const leaked = frame.match(MARK)?.find((mark) => this.#marks.has(mark) && !this.#known.get(client)?.has(mark))
    if (leaked)
      throw new Violation('secrecy', `${node.name} showed ${leaked} to ${client.name}: ${frame.slice(0, 400)}`)
  }
}
