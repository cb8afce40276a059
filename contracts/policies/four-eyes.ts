import { approvals, policy, type Governed, type Policy } from 'psephos/contract'
import { refuseOthers, type Picker, type Scope } from './scope.js'

export interface FourEyesOptions<G extends Governed> extends Scope<G> {
  role: string
  /** Which calls: by default, all. */
  when?: Picker<G, boolean>
  /** Whose holders of the role: by default, those of the member of whoever signed the call, or scheduled it. */
  member?: string
  /** How many people besides the caller; 1 by default. */
  count?: number
  expiresIn?: string | number
}

/** Parks a call until someone other than its caller approves it. */
export function fourEyes<const G extends Governed>(options: FourEyesOptions<G>): Policy {
  const { name = 'four-eyes', governs, role, when = () => true, member, count, expiresIn, ...others } = options
  refuseOthers('fourEyes', others)
  return policy({
    name,
    governs,
    require(_, tx) {
      if (!when(tx)) return
      // The caller may be a contract's account, which has no member.
      const person = tx.scheduledBy ?? tx.origin
      const home = person.slice(person.indexOf('@') + 1)
      return approvals({ role, member: member ?? home, count, expiresIn, excludeCaller: true })
    },
  })
}
