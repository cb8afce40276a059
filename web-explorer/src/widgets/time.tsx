import { useRead } from '../node/ask.js'

const UNITS = [
  ['d', 86_400_000],
  ['h', 3_600_000],
  ['min', 60_000],
  ['s', 1000],
] as const

export function duration(spanMs: number): string {
  const [unit, unitMs] = UNITS.find(([, sizeMs]) => spanMs >= sizeMs) ?? ['ms', 1]
  const count = spanMs / unitMs
  return `${count < 10 ? Math.round(count * 10) / 10 : Math.round(count)} ${unit}`
}

export function utc(timeMs: number): string {
  return `${new Date(timeMs).toISOString().slice(0, 19).replace('T', ' ')} UTC`
}

/** Relative to the node's clock, which stamped it, and not to this machine's. */
export function Ago({ timeMs }: { timeMs: number }) {
  const { data: status, dataUpdatedAt, errorUpdatedAt } = useRead('status')
  // Time goes on while the node does not answer.
  const ageMs = (status ? status.nowMs + Math.max(0, errorUpdatedAt - dataUpdatedAt) : Date.now()) - timeMs
  const [unit, unitMs] = UNITS.find(([, sizeMs]) => Math.abs(ageMs) >= sizeMs) ?? UNITS[3]
  const span = `${Math.round(Math.abs(ageMs) / unitMs)} ${unit}`
  return (
    <time className="nowrap" dateTime={new Date(timeMs).toISOString()} title={utc(timeMs)}>
      {Math.abs(ageMs) < 2000 ? 'just now' : ageMs > 0 ? `${span} ago` : `in ${span}`}
    </time>
  )
}

export function Moment({ timeMs }: { timeMs: number }) {
  return (
    <>
      {utc(timeMs)}
      <div className="muted">
        <Ago timeMs={timeMs} />
      </div>
    </>
  )
}
