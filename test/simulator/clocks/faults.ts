import type { SeededFault } from '../faults/seeded-fault.js'

const inTime = (find: string, replace: string, file = 'time/replica-time.ts'): SeededFault => ({
  file: `protocol/src/${file}`,
  find,
  replace,
  check: 'time',
})

/** One for each rule of a replica's time. */
export const CLOCK_FAULTS: Record<string, SeededFault> = {
  'step-followed-at-once': inTime('this.#large.forUs >= AGREEMENT_US', 'true'),
  'step-never-followed': inTime('if (isAgreed && askedUs > 0) return', 'if (false) return'),
  'step-on-too-few-clocks': inTime('clockUs - atUs))[live - 1]', 'clockUs - atUs))[live - 2]'),
  'time-never-slows': inTime('backUs < -SMALL_US ? backUs : 0', '0'),
  'correction-taken-at-once': inTime(
    'Math.max(-mostUs, Math.min(this.#owedUs, mostUs))',
    'this.#owedUs',
    'time/steady-clock.ts',
  ),
  'correction-never-taken': inTime('<= 2 * SMALL_US ? medianUs : 0', '< 0 ? medianUs : 0'),
  'start-on-own-clock': inTime('return between(runningUs, runningUs)', 'return between(ownUs, ownUs)'),
  'start-on-clocks-that-disagree': inTime('if (highUs! - lowUs <= SMALL_US)', 'if (true)'),
  'start-below-what-is-closed': inTime('Math.max(closedUs, timeUs === null', 'Math.max(0, timeUs === null'),
  'one-member-drags-the-time': inTime(
    'this.#vouched(descending([...reached, promises.closedUs]))',
    'Math.max(...reached, promises.closedUs)',
  ),
  'time-does-not-keep-up': inTime('Math.max(vouchedUs, archive.sealed.throughUs)', 'archive.sealed.throughUs - 2e6'),
  'delay-taken-for-skew': inTime('Math.max(0 - behindUs, clockUs - ownUs)', 'clockUs - ownUs', 'time/heartbeats.ts'),
  'voting-taken-on-trust': inTime('(!hadChance ||', '(true ||', 'health/participation.ts'),
}
