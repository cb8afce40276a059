import { marksOf, type AttemptView, type State, type TransactionDetail } from '@psephos/node/explorer-api'
import type { ReactNode } from 'react'
import { Link } from 'wouter'
import { to } from '../../node/links.js'
import { useStatus } from '../../trust/network.js'
import { Reason } from '../../votes/ballot.js'
import { MARKS, Pebbles } from '../../votes/pebbles.js'
import { Card } from '../../widgets/page.js'
import { BlockLink, counted } from '../../widgets/text.js'
import { duration, utc } from '../../widgets/time.js'
import { TransactionLink } from '../../widgets/transactions.js'
import { StateKey } from '../../widgets/value.js'

interface Step {
  name: string
  /** `ahead` is a step that it has not reached. */
  tone: 'good' | 'bad' | 'warn' | 'plain' | 'ahead'
  timeMs?: number
  note?: ReactNode
}

function stepsOfAttempt(
  { timeUs, ballot, own, heldOn, heldBy }: AttemptView,
  name: string,
  isLast: boolean,
  state: State,
): Step[] {
  // Home's abort holds none of a guest's votes.
  const votes = ballot && !ballot.isByHome ? ballot.votes : own ? [own] : []
  const against = votes.find(({ mark }) => mark === 'objected') ?? votes.find(({ cause }) => cause)
  const isOver = !isLast || (ballot?.digest === null && state !== 'rejected' && state !== 'repeat')
  const ending = (
    <>
      {ballot && <Pebbles votes={marksOf(ballot)} />} {ballot ? 'Aborted' : 'This node saw no certificate'}
      {against && (
        <div>
          <Reason vote={against} />
        </div>
      )}
    </>
  )
  const progress = !ballot && own && `This node: ${MARKS[own.mark].label.toLowerCase()}`
  const steps: Step[] = [
    { name, tone: isOver ? 'plain' : 'good', timeMs: timeUs / 1000, note: isOver ? ending : progress },
  ]
  if (heldOn) {
    const note = (
      <>
        For an undecided write to <StateKey stateKey={heldOn} />
        {heldBy && (
          <>
            {' '}
            by <TransactionLink id={heldBy} />
          </>
        )}
      </>
    )
    steps.push({ name: 'Waited', tone: 'plain', note })
  }
  return steps
}

function endingOf(detail: TransactionDetail, sealedUs: number): Step[] {
  const { id, state, commit, height, committedMs, deadlineUs, attempts } = detail
  if (state === 'dropped') {
    return [
      { name: 'Dropped', tone: 'bad', timeMs: deadlineUs / 1000, note: 'Its deadline passed. It will never commit.' },
    ]
  }
  if (state === 'repeat') return [{ name: 'Repeat', tone: 'plain', note: 'Nothing was written.' }]
  if (state === 'rejected') {
    const note =
      sealedUs >= deadlineUs
        ? 'Final: its deadline has passed. Nothing was written.'
        : `Nothing was written. Its caller could try it again until ${utc(deadlineUs / 1000)}.`
    return [{ name: 'Rejected', tone: 'bad', note }]
  }
  const path = attempts.at(-1)!.ballot?.path
  const ends: Partial<Record<typeof state, Omit<Step, 'timeMs'>>> = {
    failed: { name: 'Failed', tone: 'warn', note: 'The failure is final, and on the ledger' },
    proposed: {
      name: 'Proposed',
      tone: 'good',
      note: <Link href={to.proposal(id)}>Parked for people’s approval</Link>,
    },
  }
  const committed = ends[state] ?? { name: 'Committed', tone: 'good', note: `Final, on the ${path} path` }
  return [
    state === 'pending'
      ? { name: 'Applicable', tone: 'ahead' }
      : { name: 'Applicable', tone: 'good', note: 'A quorum agreed on the result' },
    commit ? { ...committed, timeMs: committedMs } : { name: 'Committed', tone: 'ahead' },
    height === undefined
      ? { name: 'Sealed', tone: 'ahead' }
      : {
          name: 'Sealed',
          tone: 'good',
          note: (
            <>
              In block <BlockLink height={height} />
            </>
          ),
        },
  ]
}

export function Timeline({ detail }: { detail: TransactionDetail }) {
  const { attempts, omittedAttempts } = detail
  const startMs = attempts[0]!.timeUs / 1000
  const gap: Step[] =
    omittedAttempts > 0 ? [{ name: counted(omittedAttempts, 'more attempt'), tone: 'plain', note: 'Not kept' }] : []
  const steps = [
    ...attempts.flatMap((attempt, at) => {
      const name = at === 0 ? 'Pending' : `Attempt ${at + 1 + omittedAttempts}`
      return [...stepsOfAttempt(attempt, name, at === attempts.length - 1, detail.state), ...(at === 0 ? gap : [])]
    }),
    ...endingOf(detail, useStatus()?.sealedUs ?? 0),
  ]
  const when = (timeMs: number): string =>
    timeMs === startMs
      ? `${new Date(timeMs).toISOString().slice(11, -1)} UTC`
      : `+${duration(Math.max(0, timeMs - startMs))}`
  return (
    <Card title="Timeline" aside="The attempts that this node remembers">
      <ol className="timeline">
        {steps.map(({ name, tone, timeMs, note }, at) => (
          <li key={at} className={`step-${tone}`}>
            <div className="step">
              <strong>{name}</strong>
              <span className="muted">{tone === 'ahead' ? 'not yet' : timeMs !== undefined && when(timeMs)}</span>
            </div>
            {note && <div className="muted">{note}</div>}
          </li>
        ))}
      </ol>
    </Card>
  )
}
