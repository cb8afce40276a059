import type { SeededFault } from './seeded-fault.js'

const READS = 'protocol/src/client/snapshot-reads.ts'
const MOMENT = 'protocol/src/services/moment.ts'

export const ISOLATION_FAULTS: Record<string, SeededFault> = {
  'serializable-checks-only-writes': {
    file: READS,
    find: 'reads.filter(isWritten) : reads',
    replace: 'reads.filter(isWritten) : reads.filter(isWritten)',
    check: 'serializable',
  },
  'snapshot-checks-no-writes': { file: READS, find: 'reads.filter(isWritten)', replace: '[]', check: 'snapshot' },
  'snapshot-time-moves-on': {
    file: READS,
    find: 'const [timeUs, isSealed] = [this.timeUs, this.#sealed.has(client)]',
    replace: 'const [timeUs, isSealed] = [(this.timeUs = undefined), false]',
    check: 'snapshot',
  },
  'snapshot-omits-its-block': {
    file: MOMENT,
    find: 'if (writes.size === 0) return base',
    replace: 'return base',
    check: 'snapshot',
  },
  'snapshot-takes-its-whole-block': {
    file: MOMENT,
    find: 'isPassed = transaction.timeUs > timeUs',
    replace: 'isPassed = false',
    check: 'snapshot',
  },
}
