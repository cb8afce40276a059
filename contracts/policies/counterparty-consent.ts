import { approve, parties, policy, reject, t, type Governed, type Policy } from 'psephos/contract'
import { refuseOthers, usersOf, type Picker, type Scope } from './scope.js'

export interface CounterpartyConsentOptions<G extends Governed> extends Scope<G> {
  /** The users on the other side of a call. */
  counterparties: Picker<G, string | readonly (string | undefined)[]>
}

/** A call commits only with the vote of each counterparty's member, which refuses the callers in its settings. */
export function counterpartyConsent<const G extends Governed>(options: CounterpartyConsentOptions<G>): Policy {
  const { name = 'counterparty-consent', governs, counterparties, ...others } = options
  refuseOthers('counterpartyConsent', others)
  return policy({
    name,
    governs,
    settings: { refuseUsers: t.optional(t.array(t.user())), refuseMembers: t.optional(t.array(t.member())) },
    require(_, tx) {
      const users = usersOf(counterparties(tx))
      if (users.length > 0) return parties(users)
    },
    vote({ member, settings }, tx) {
      const isParty = usersOf(counterparties(tx)).some((id) => id.endsWith(`@${member}`))
      // Whoever signed counts too, or any contract's account would be a way round.
      const isRefused = [tx.caller.id, tx.origin].some(
        (id) => settings.refuseUsers?.includes(id) || settings.refuseMembers?.some((name) => id.endsWith(`@${name}`)),
      )
      return isParty && isRefused ? reject('the counterparty does not consent') : approve()
    },
  })
}
