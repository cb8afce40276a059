import { approvals, policy, type Governed, type Policy } from 'psephos/contract'
import { refuseOthers, type Picker, type Scope } from './scope.js'

export interface FourEyesOptions<G extends Governed> extends Scope<G> {
  role: string
  /** Which calls: by default, all. */
  when?: Picker<G, boolean>
  /** Whose holders of the role: by default, those of the caller's own member. */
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
      if (when(tx))
        return approvals({ role, member: member ?? tx.caller.member, count, expiresIn, excludeCaller: true })
    },
  })
}
