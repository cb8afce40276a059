import { approve, forbid, policy, reject, t, type Governed, type Policy } from 'psephos/contract'
import { refuseOthers, usersOf, type Picker, type Scope } from './scope.js'

export interface ListOptions<G extends Governed> extends Scope<G> {
  /** The users that a call concerns, besides its caller and whoever signed, who are always checked. */
  users?: Picker<G, string | readonly (string | undefined)[]>
}

/** A list names users, and members for all of their users. */
function isListed(list: readonly string[], id: string): boolean {
  return list.includes(id) || list.includes(id.slice(id.indexOf('@') + 1))
}

/** The consortium's law: a call may concern only those on the list. */
export function allowList<const G extends Governed>(options: ListOptions<G> & { allowed: readonly string[] }): Policy {
  const { name = 'allow-list', governs, users, allowed, ...others } = options
  refuseOthers('allowList', others)
  return policy({
    name,
    governs,
    require(_, tx) {
      const user = [tx.caller.id, tx.origin, ...usersOf(users?.(tx))].find((id) => !isListed(allowed, id))
      if (user !== undefined) return forbid('NOT_ON_ALLOW_LIST', { user })
    },
  })
}

/** Those in `blocked` are barred by law. Each member may also vote against those in its own, private settings. */
export function blockList<const G extends Governed>(options: ListOptions<G> & { blocked?: readonly string[] }): Policy {
  const { name = 'block-list', governs, users, blocked = [], ...others } = options
  refuseOthers('blockList', others)
  return policy({
    name,
    governs,
    settings: { users: t.optional(t.array(t.user())), members: t.optional(t.array(t.member())) },
    require(_, tx) {
      const user = [tx.caller.id, tx.origin, ...usersOf(users?.(tx))].find((id) => isListed(blocked, id))
      if (user !== undefined) return forbid('BLOCKED', { user })
    },
    vote({ settings }, tx) {
      const isBarred = (id: string) => isListed(settings.users ?? [], id) || isListed(settings.members ?? [], id)
      const user = [tx.caller.id, tx.origin, ...usersOf(users?.(tx))].find(isBarred)
      return user === undefined ? approve() : reject("a party is on this member's block list", { private: user })
    },
  })
}
