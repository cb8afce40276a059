import { randomBytes } from 'node:crypto'
import { hashHex, Recent, type Hex } from '@psephos/core'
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

const ENDINGS = {
  signedOut: 'You signed out.',
  expired: 'Your session reached its limit of 12 hours.',
  revoked: 'Your key is no longer in use on this network: it was revoked or replaced, or your member was removed.',
  changed: 'Your roles were changed.',
  crowdedOut: 'Too many sessions were open, and this was the oldest.',
  forgotten: 'This node no longer knows your session, as happens when it restarts.',
}

const hashOf = (token: string): Hex => hashHex(`session ${token}`)

/** Who is signed in. Only a user's key begins a session, and one that has ended never comes back. */
export class Sessions {
  /** By id, oldest first. */
  readonly #open = new Map<string, Session>()
  /** By the hash of the token, so that only its holder learns why. */
  readonly #ended = new Recent<Hex, keyof typeof ENDINGS>(EXPLORER_LIMITS.sessions)

  constructor(private readonly source: Pick<Source, 'principalOf' | 'versionOfPrincipal'>) {}

  /** Gives its token, unless the key may not read. */
  begin(key: Hex): string | undefined {
    const reader = this.#readerWith(key)
    if (!reader) return undefined
    const own = [...this.#open].filter(([, session]) => session.key === key)
    if (own.length >= EXPLORER_LIMITS.sessionsPerKey) this.end(own[0]![0], 'crowdedOut')
    if (this.#open.size >= EXPLORER_LIMITS.sessions) this.#makeRoom()
    const token = `${randomBytes(16).toString('hex')}.${randomBytes(32).toString('hex')}`
    this.#open.set(sessionIdOf(token), {
      key,
      member: reader.member,
      versionOfPrincipal: this.source.versionOfPrincipal(key),
      tokenHash: hashOf(token),
      untilMs: Date.now() + EXPLORER_LIMITS.sessionMs,
    })
    return token
  }

  end(id: string, why: keyof typeof ENDINGS = 'signedOut'): void {
    const session = this.#open.get(id)
    if (session) this.#ended.set(session.tokenHash, why)
    this.#open.delete(id)
  }

  /** For a token that `readerOf` has refused. */
  whyEnded(token: string): string {
    return ENDINGS[this.#ended.get(hashOf(token)) ?? 'forgotten']
  }

  /** Asked at every request, so a revocation ends a session at once. */
  readerOf(token: string): Principal | undefined {
    const session = this.#open.get(sessionIdOf(token))
    if (!session || session.tokenHash !== hashOf(token)) return undefined
    const { key, untilMs, versionOfPrincipal } = session
    const holds = Date.now() < untilMs && this.source.versionOfPrincipal(key) === versionOfPrincipal
    const reader = holds ? this.#readerWith(key) : undefined
    if (reader) return reader
    this.end(sessionIdOf(token), Date.now() >= untilMs ? 'expired' : this.#readerWith(key) ? 'changed' : 'revoked')
    return undefined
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
    this.end([...this.#open].find(([, { member }]) => counts.get(member) === most)![0], 'crowdedOut')
  }
}
