import { constants, PerformanceObserver, type NodeGCPerformanceDetail } from 'node:perf_hooks'
import { getHeapSpaceStatistics, setFlagsFromString } from 'node:v8'

const HEADROOM_BYTES = 40 * 1024 * 1024
const LEAST_PERCENT = 30

/**
 * Lets this process's heap grow by a fixed amount between full collections. V8 goes by a share of what is live: left
 * alone, a busy node takes four times that, and at a small share a calm one collects all the time.
 */
export function boundHeapGrowth(): void {
  const adjust = (): void => {
    const liveBytes = getHeapSpaceStatistics().find((space) => space.space_name === 'old_space')!.space_used_size
    const percent = Math.max(LEAST_PERCENT, Math.round((100 * HEADROOM_BYTES) / liveBytes))
    setFlagsFromString(`--heap-growing-percent=${percent}`)
  }
  const isFull = (entry: PerformanceEntry & { detail?: unknown }): boolean =>
    (entry.detail as NodeGCPerformanceDetail).kind === constants.NODE_PERFORMANCE_GC_MAJOR
  new PerformanceObserver((list) => list.getEntries().some(isFull) && adjust()).observe({ type: 'gc' })
  adjust()
}
