import { forbid, policy, type Governed, type Policy } from 'psephos/contract'
import { refuseOthers, type Picker, type Scope } from './scope.js'

const DAYS = ['sun', 'mon', 'tue', 'wed', 'thu', 'fri', 'sat'] as const
const DAY_MINUTES = 24 * 60

export interface BusinessHoursOptions<G extends Governed> extends Scope<G> {
  /** Local times such as `09:00`. `opens` is included and `closes` is not. */
  opens: string
  closes: string
  /** Local time less UTC. Contracts have no time zone database, so for daylight saving give a function of the time. */
  utcOffsetMinutes: number | ((nowMs: number) => number)
  /** Monday to Friday by default. */
  days?: readonly (typeof DAYS)[number][]
  /** Local dates such as `2030-12-25`. */
  holidays?: readonly string[]
  /** Which calls: by default, all. */
  when?: Picker<G, boolean>
}

function ensure(holds: boolean, problem: string): void {
  if (!holds) throw new TypeError(`businessHours: ${problem}`)
}

function minutesOf(time: string): number {
  const [, hours, minutes] = /^(\d\d?):([0-5]\d)$/.exec(time) ?? []
  const total = Number(hours) * 60 + Number(minutes)
  ensure(total <= DAY_MINUTES, `${time} is not a time such as 09:00`)
  return total
}

/** Forbids calls outside opening hours, by the transaction's timestamp. */
export function businessHours<const G extends Governed>(options: BusinessHoursOptions<G>): Policy {
  const { name = 'business-hours', governs, opens, closes, utcOffsetMinutes: offset, ...rest } = options
  const { days = DAYS.slice(1, 6), holidays = [], when = () => true, ...others } = rest
  refuseOthers('businessHours', others)
  const [from, to] = [minutesOf(opens), minutesOf(closes)]
  ensure(from < to, 'opens must be before closes')
  ensure(typeof offset === 'function' || Number.isInteger(offset), 'give utcOffsetMinutes, which is 0 for UTC')
  for (const day of days) ensure(DAYS.includes(day), `${day} is not one of ${DAYS.join(', ')}`)
  for (const date of holidays) ensure(/^\d{4}-\d\d-\d\d$/.test(date), `${date} is not a date such as 2030-12-25`)
  return policy({
    name,
    governs,
    require(ctx, tx) {
      if (!when(tx)) return
      const local = new Date(ctx.now + 60_000 * (typeof offset === 'function' ? offset(ctx.now) : offset))
      const minutes = local.getUTCHours() * 60 + local.getUTCMinutes()
      const isWorkday = days.includes(DAYS[local.getUTCDay()]!) && !holidays.includes(local.toISOString().slice(0, 10))
      if (!isWorkday || minutes < from || minutes >= to) return forbid('OUTSIDE_BUSINESS_HOURS', { opens, closes })
    },
  })
}
