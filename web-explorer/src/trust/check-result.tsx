import type { ReactNode } from 'react'
import { Link } from 'wouter'
import { Icon } from '../widgets/icon.js'
import { sentence } from '../widgets/text.js'
import type { Check } from './checks.js'
import { useNetwork } from './network.js'

interface Props {
  check: Check<unknown> | undefined
  /** What was checked; or with no check, why there is nothing to check. */
  children: ReactNode
  action?: ReactNode
  /** The check holds, but of a commit whose votes are not there to see. */
  lacksVotes?: boolean
}

/** Sets what this browser has checked apart from what the node says. */
export function CheckResult({ check, children, action, lacksVotes }: Props) {
  const { pinned, genesisHash } = useNetwork()
  const [tone, icon, title] = !check
    ? (['plain', 'info', 'Reported by this node'] as const)
    : !check.holds
      ? (['bad', 'warning', 'Verification failed'] as const)
      : lacksVotes
        ? (['warn', 'warning', 'Incomplete proof: it lacks the votes that a commit needs'] as const)
        : (['good', 'shield', 'Verified in this browser'] as const)
  return (
    <section className={`verdict ${tone}`} aria-label="Verification">
      <Icon name={icon} />
      <div className="grow">
        <h2>{title}</h2>
        <p>{check?.holds === false ? `${sentence(check.problem)} Do not rely on it.` : children}</p>
        {check && (
          <p className="basis">
            Genesis hash <code>{pinned ?? genesisHash}</code>{' '}
            <Link href="/verify">{pinned ? 'pinned by you' : 'from this node'}</Link>
          </p>
        )}
      </div>
      {action}
    </section>
  )
}
