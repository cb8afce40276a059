import type { Outcome } from '@psephos/core'
import type { Ballot, TransactionDetail } from '@psephos/node/explorer-api'
import { Link } from 'wouter'
import { to } from '../../node/links.js'
import { Banner } from '../../widgets/page.js'
import { Text } from '../../widgets/text.js'
import { TransactionLink } from '../../widgets/transactions.js'

function Repeat({ id, isSame }: NonNullable<TransactionDetail['repeats']>) {
  return (
    <Banner tone={isSame === false ? 'warn' : 'waiting'}>
      <strong>{isSame ? 'This is a repeat of' : 'Its idempotency key had already been used by'}</strong>{' '}
      <TransactionLink id={id} />
      {isSame === false && ', for another call'}. Nothing was done a second time
      {isSame && ', and that transaction’s outcome stands for both'}.
    </Banner>
  )
}

/** For a transaction that is in no block. */
export function NonCommit({
  detail: { state, repeats, shards, attempts },
  ballot,
}: {
  detail: TransactionDetail
  ballot?: Ballot
}) {
  const objectors = ballot?.votes.filter(({ mark }) => mark === 'objected').map(({ member }) => member) ?? []
  const objected = objectors.length > 0 && `${objectors.join(', ')} objected, and too few of the others approved.`
  if (state === 'repeat') return <Repeat {...repeats!} />
  if (state === 'pending' && objected) {
    return (
      <Banner tone="warn">
        <strong>An attempt has aborted.</strong> {objected} Its caller may try again until its deadline.
      </Banner>
    )
  }
  const isOwnAgainst = ballot?.isByHome && attempts.at(-1)!.own?.cause
  const hint =
    shards &&
    ballot?.digest === null &&
    !objected &&
    (isOwnAgainst
      ? 'This node voted against it, as the timeline shows.'
      : 'The cause may lie in another of its shards.')
  if (state === 'pending' && hint) {
    return (
      <Banner tone="warn">
        <strong>An attempt has aborted.</strong> {hint} Its caller may try again until its deadline.
      </Banner>
    )
  }
  if (state !== 'rejected' && state !== 'dropped') return null
  const refusal = ballot?.votes.some(({ cause }) => cause === 'failed')
    ? 'Its part in this shard failed, so no part committed.'
    : 'The members refused it, for the reason in their votes.'
  const verdict = objected ? 'The members voted it down.' : refusal
  return (
    <Banner tone="bad">
      <strong>{state === 'rejected' ? verdict : 'Its deadline passed before it could commit.'}</strong>{' '}
      {state === 'dropped' && (objected || hint)} It is in no block, and changed nothing.
    </Banner>
  )
}

/** A failure is certified and verified like a success, so it is said first that the call took no effect. */
export function Ending({ outcome }: { outcome: Outcome }) {
  if (outcome.type === 'failed') {
    return (
      <Banner tone="warn">
        <strong>
          The call failed with <Text limit={200}>{outcome.reason}</Text>.
        </strong>{' '}
        The members agreed on that failure, and no contract’s state changed.
      </Banner>
    )
  }
  if (outcome.type === 'proposed') {
    return (
      <Banner tone="waiting">
        <strong>The call was parked for people’s approval.</strong> It takes effect only if{' '}
        <Link href={to.proposal(outcome.proposalId)}>its proposal</Link> is enacted.
      </Banner>
    )
  }
  return null
}
