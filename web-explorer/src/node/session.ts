/** What this browser keeps of a session. A duplicated tab has a copy of its token. */
import { sessionIdOf } from '@psephos/node/explorer-api'
import { BASE } from './address.js'

/** In this tab's own storage, not in a cookie, which the browser would send to every port of the host. */
const TOKEN = `psephos.session${BASE}`
/** Followed by the id of a session that was signed out, until the node has been told. Every tab sees it. */
const SIGNED_OUT = `psephos.signed-out${BASE}.`

const markOf = (token: string): string => SIGNED_OUT + sessionIdOf(token)

export function token(): string | undefined {
  const held = sessionStorage.getItem(TOKEN)
  return held && localStorage.getItem(markOf(held)) === null ? held : undefined
}

/** Signs out of the session that this tab had, if any. */
export function replace(next: string | undefined): void {
  const held = sessionStorage.getItem(TOKEN)
  if (held) localStorage.setItem(markOf(held), 'pending')
  if (next) sessionStorage.setItem(TOKEN, next)
  else sessionStorage.removeItem(TOKEN)
}

/** @param tell Gives whether the node has ended that session. If not, it is told again the next time. */
export async function deliverSignOuts(tell: (id: string) => Promise<boolean>): Promise<void> {
  for (const mark of Object.keys(localStorage).filter((name) => name.startsWith(SIGNED_OUT))) {
    if (await tell(mark.slice(SIGNED_OUT.length))) localStorage.removeItem(mark)
  }
}

export function onSignOutElsewhere(listener: () => void): void {
  addEventListener('storage', ({ key }) => {
    const held = sessionStorage.getItem(TOKEN)
    if (held && key === markOf(held)) listener()
  })
}
