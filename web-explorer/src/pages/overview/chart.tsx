import { useState, type PointerEvent } from 'react'
import { utc } from '../../widgets/time.js'

const SECONDS = 120
const HEIGHT = 100

interface Props {
  name: string
  /** The figure that stands over the chart, and what it is a figure of. */
  figure: string
  caption: string
  /** One for each second, oldest first. `high` is drawn faintly behind `value`. */
  points: { timeMs: number; value?: number; high?: number }[]
  format(value: number): string
  top?: number
  /** Shown while there is nothing to draw. */
  empty: string
}

/** The least of 1, 2, 5, 10, 20… that is no smaller. */
function roundUp(value: number): number {
  const power = 10 ** Math.floor(Math.log10(Math.max(1, value)))
  return power * [1, 2, 5, 10].find((step) => step * power >= value)!
}

/** Columns, one to a second: a ledger's load comes in bursts, and a line would join what is not joined. */
export function Chart({ name, figure, caption, points, format, empty, ...scale }: Props) {
  const [pointed, setPointed] = useState<number>()
  const offset = SECONDS - points.length
  const peak = Math.max(0, ...points.map(({ value = 0, high = 0 }) => Math.max(value, high)))
  const top = scale.top ?? roundUp(peak)
  const isEmpty = points.every(({ value }) => value === undefined)
  const columns = (field: 'value' | 'high'): string =>
    points
      .map(({ [field]: value }, at) =>
        value === undefined ? '' : `M${offset + at} ${HEIGHT}v${-Math.max(2, (HEIGHT * value) / top)}h.75V${HEIGHT}z`,
      )
      .join('')
  function point({ currentTarget, clientX }: PointerEvent): void {
    const { left, width } = currentTarget.getBoundingClientRect()
    setPointed(Math.floor((SECONDS * (clientX - left)) / width))
  }
  const shown = pointed === undefined ? undefined : points[pointed - offset]
  return (
    <section className="card chart">
      <h2>{name}</h2>
      <p className="figure">
        <strong>{!shown ? figure : shown.value === undefined ? '–' : format(shown.value)}</strong>
        <span className="muted">{shown ? utc(shown.timeMs).slice(11) : caption}</span>
      </p>
      <div className="plot" onPointerMove={point} onPointerLeave={() => setPointed(undefined)}>
        <span className={isEmpty ? 'blank' : 'top'}>{isEmpty ? empty : format(top)}</span>
        <svg
          viewBox={`0 0 ${SECONDS} ${HEIGHT}`}
          preserveAspectRatio="none"
          role="img"
          aria-label={`${name} over the last two minutes`}
        >
          {shown && <rect className="pointed" x={pointed} width={1} height={HEIGHT} />}
          <path className="high" d={columns('high')} />
          <path d={columns('value')} />
        </svg>
      </div>
      <div className="axis">
        <span>2 min ago</span>
        <span>now</span>
      </div>
    </section>
  )
}
