import type { Outcome } from '@psephos/core'
import type { State } from '@psephos/node/explorer-api'
import { Link } from 'wouter'
import { to } from '../../node/links.js'
import { Banner } from '../../widgets/page.js'
import { Text } from '../../widgets/text.js'

/** A failure is certified and verified like a success, so it is said first that the call took no effect. */
export function Ending({ state, outcome }: { state?: State; outcome: Outcome | undefined }) {
  if (outcome?.type === 'failed') {
    return (
      <Banner tone="warn">
        <strong>
          The call failed with <Text limit={200}>{outcome.reason}</Text>.
        </strong>{' '}
        The members agreed on that failure, and no contract’s state changed.
      </Banner>
    )
  }
  if (outcome?.type === 'proposed') {
    return (
      <Banner tone="waiting">
        <strong>The call was parked for people’s approval.</strong> It takes effect only if{' '}
        <Link href={to.proposal(outcome.proposalId)}>its proposal</Link> is enacted.
      </Banner>
    )
  }
  if (state !== 'rejected' && state !== 'dropped') return null
  return (
    <Banner tone="bad">
      <strong>
        {state === 'rejected' ? 'The members voted it down.' : 'Its deadline passed before it could commit.'}
      </strong>{' '}
      It is in no block, and changed nothing.
    </Banner>
  )
}
