import type { SeededFault } from '../faults/seeded-fault.js'

const inJobs = (find: string, replace: string, file = 'execution/jobs.ts'): SeededFault => ({
  file: `protocol/src/${file}`,
  find,
  replace,
  check: 'jobs',
})

/** One for each rule of jobs. */
export const JOB_FAULTS: Record<string, SeededFault> = {
  'job-runs-again': inJobs("if (job.state !== 'waiting') return", 'if (false) return'),
  'job-runs-early': inJobs('timeMs < job.at ?', 'false ?'),
  'anyone-runs-a-job': inJobs('if (!committee.memberOf(caller)) throw', 'if (false) throw'),
  'one-member-rejects-a-job': inJobs('>= committee.quorums.oneCorrect', '>= committee.faults.f'),
  'no-one-stands-in': inJobs('place * Math.min(TURN_MS,', 'place * Math.max(60_000,', 'jobs/runner.ts'),
  'new-job-unnoticed': inJobs('timeOfWaitingJob(key) < this.#nextMs', 'false', 'jobs/due-jobs.ts'),
  'jobs-escape-quotas': inJobs('caller.isNode && intent', 'false && intent', 'admission/gate.ts'),
}
