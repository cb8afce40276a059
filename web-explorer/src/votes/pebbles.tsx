import type { Mark, Marks } from '@psephos/node/explorer-api'
import { Icon, type IconName } from '../widgets/icon.js'

/** In the order that they are laid against the quorum. */
export const MARKS: Record<Mark, { label: string; icon?: IconName }> = {
  approved: { label: 'Approved', icon: 'check' },
  differed: { label: 'Other result', icon: 'unequal' },
  aborted: { label: 'Voted to abort', icon: 'dash' },
  objected: { label: 'Objected', icon: 'cross' },
  absent: { label: 'Not in this proof' },
}

export function inOrder<T>(all: readonly T[], markOf: (one: T) => Mark): T[] {
  const order = Object.keys(MARKS)
  return all.toSorted((a, b) => order.indexOf(markOf(a)) - order.indexOf(markOf(b)))
}

/** Solid for and hollow against, so that it reads without colour. */
export function Pebble({ mark }: { mark: Mark }) {
  const { icon } = MARKS[mark]
  return <span className={`pebble ${mark}`}>{icon && <Icon name={icon} />}</span>
}

export function Marked({ mark, label = MARKS[mark].label }: { mark: Mark; label?: string }) {
  return (
    <span className="marked">
      <Pebble mark={mark} />
      {label}
    </span>
  )
}

const DRAWN_MEMBERS = 12

/** A certificate at a glance: the votes in a row, with a line at the commit quorum. */
export function Pebbles({ votes }: { votes: Marks | undefined }) {
  if (!votes) return <span className="muted">–</span>
  const { marks, needed } = votes
  const n = marks.length
  const count = `${marks.filter((mark) => mark === 'approved').length} of ${n}`
  const summary = marks.includes('absent') ? `${count} approvals shown` : `${count} approved`
  if (n > DRAWN_MEMBERS) return <span className="nowrap">{summary}</span>
  return (
    <span className="pebbles" role="img" aria-label={summary} title={`${summary}, and ${needed} are needed`}>
      {inOrder(marks, (mark) => mark).map((mark, at) => (
        <span key={at} className={`pebble ${mark}${at + 1 === needed ? ' last-needed' : ''}`} />
      ))}
    </span>
  )
}
