import { randomBytes } from 'node:crypto'
import { hashHex, type Hex } from '@psephos/core'
import type { Principal } from '@psephos/protocol'
import { EXPLORER_LIMITS } from './limits.js'
import { sessionIdOf } from './shared/api.js'
import type { Source } from './source.js'

interface Session {
  key: Hex
  member: string
  /** So that a role which was taken and given back between two requests still ends it. */
  versionOfPrincipal: string
  tokenHash: Hex
  untilMs: number
}

/** Who is signed in. Only a user's key begins a session, and one that has ended is forgotten for good. */
export class Sessions {
  /** By id, oldest first. */
  readonly #open = new Map<string, Session>()

  constructor(private readonly source: Pick<Source, 'principalOf' | 'versionOfPrincipal'>) {}

  /** Gives its token, unless the key may not read. */
  begin(key: Hex): string | undefined {
    const reader = this.#readerWith(key)
    if (!reader) return undefined
    const own = [...this.#open].filter(([, session]) => session.key === key)
    if (own.length >= EXPLORER_LIMITS.sessionsPerKey) this.end(own[0]![0])
    if (this.#open.size >= EXPLORER_LIMITS.sessions) this.#makeRoom()
    const token = `${randomBytes(16).toString('hex')}.${randomBytes(32).toString('hex')}`
    this.#open.set(sessionIdOf(token), {
      key,
      member: reader.member,
      versionOfPrincipal: this.source.versionOfPrincipal(key),
      tokenHash: hashHex(`session ${token}`),
      untilMs: Date.now() + EXPLORER_LIMITS.sessionMs,
    })
    return token
  }

  end(id: string): void {
    this.#open.delete(id)
  }

  /** Asked at every request, so a revocation ends a session at once. */
  readerOf(token: string): Principal | undefined {
    const session = this.#open.get(sessionIdOf(token))
    if (!session || session.tokenHash !== hashHex(`session ${token}`)) return undefined
    const { key, untilMs, versionOfPrincipal } = session
    const holds = Date.now() < untilMs && this.source.versionOfPrincipal(key) === versionOfPrincipal
    const reader = holds ? this.#readerWith(key) : undefined
    if (!reader) this.end(sessionIdOf(token))
    return reader
  }

  #readerWith(key: Hex): Principal | undefined {
    const principal = this.source.principalOf(key)
    return principal?.roles.includes('node') ? undefined : principal
  }

  /** A member can enrol as many users as it likes, and must not crowd out another's that way. */
  #makeRoom(): void {
    const counts = new Map<string, number>()
    for (const { member } of this.#open.values()) counts.set(member, (counts.get(member) ?? 0) + 1)
    const most = Math.max(...counts.values())
    this.end([...this.#open].find(([, { member }]) => counts.get(member) === most)![0])
  }
}
