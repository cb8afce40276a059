import type { Mark } from '@psephos/node/explorer-api'
import type { CSSProperties } from 'react'
import { inOrder, MARKS, Pebble } from './pebbles.js'

const NAMED_SEATS = 10

export interface Seat {
  name: string
  mark: Mark
  /** In place of the mark's own. */
  label?: string
}

interface Props {
  seats: Seat[]
  /** Each is a count of approvals that decides something. */
  thresholds: { name: string; count: number }[]
  /** Whether approvals that are not among the seats are known to have been given. */
  isPartial?: boolean
}

/** The votes laid in a row, approvals first, over a bar that must reach each threshold. */
export function Quorum({ seats, thresholds, isPartial }: Props) {
  const approvals = seats.filter(({ mark }) => mark === 'approved').length
  const share = (count: number): CSSProperties => ({ width: `${(100 * count) / seats.length}%` })
  const described = thresholds.map(({ name, count }) => `${name} needs ${count}`).join('; ')
  return (
    <div
      className={seats.length > NAMED_SEATS ? 'quorum crowded' : 'quorum'}
      role="img"
      aria-label={`${approvals} shown in favour. ${described}.`}
    >
      <div className="seats">
        {inOrder(seats, ({ mark }) => mark).map(({ name, mark, label = MARKS[mark].label }, at) => (
          <div key={at} className="seat" title={`${name}: ${label}`}>
            <Pebble mark={mark} />
            <span className="name">{name}</span>
          </div>
        ))}
      </div>
      <div className="track">
        <div className="filled" style={share(approvals)} />
      </div>
      <div className="thresholds">
        {thresholds.map(({ name, count }) => (
          <div key={name} className={approvals >= count ? 'threshold met' : 'threshold'} style={share(count)}>
            <strong>{name}</strong>
            {approvals >= count
              ? `${count} needed, met`
              : `${count} needed, ${count - approvals} ${isPartial ? 'not in this proof' : 'short'}`}
          </div>
        ))}
      </div>
    </div>
  )
}
