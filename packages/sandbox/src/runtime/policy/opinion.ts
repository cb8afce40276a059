import { decodeValue } from '@psephos/core'
import type { Opinion, StateReader } from '@psephos/protocol'
import { openScope } from '../calls/host.js'
import type { MadeCall, CallScope } from '../calls/scope.js'
import type { Loaded } from '../code/programs.js'
import { reportOf } from '../failed.js'
import { MeteredState } from '../state/metered.js'
import { runHook } from './hooks.js'
import type { Settings } from './settings.js'
import { APPROVED, rejected, verdictOf, type Log, type Verdict } from './verdict.js'
import type { Voters } from './voters.js'

/** One member's own say on transactions: every `vote` hook and then every voter must approve. */
export class Opinions {
  constructor(
    private readonly member: () => string,
    private readonly settings: Settings,
    private readonly voters: Voters,
    private readonly log: Log,
  ) {}

  on({ catalog, request, caller, scheduledBy, made }: CallScope, committed: StateReader): Opinion {
    let scope: CallScope | undefined
    for (const call of made) {
      for (const policy of call.policies) {
        if (!policy.manifest.hooks.includes('vote')) continue
        scope ??= Object.assign(openScope(catalog, request, caller, new MeteredState(committed)), { scheduledBy })
        scope.caller = call.caller
        const verdict = this.#vote(scope, policy, call)
        if (verdict !== APPROVED) return verdict
      }
    }
    return this.voters.opinion(request.id, made, committed)
  }

  /** The details of an error may quote the settings, so they go to the log alone. */
  #vote(scope: CallScope, policy: Loaded, call: MadeCall): Verdict {
    const { id } = scope.request
    const { name } = policy.manifest
    const settings = this.settings.textFor(policy.manifest)
    if (typeof settings !== 'string') {
      this.log.warn(
        { id, policy: name, problem: settings.message },
        'settings do not fit the policy; run psephos settings set',
      )
      return rejected(`this member's settings for ${name} are missing or do not fit it`)
    }
    try {
      const vote = runHook(scope, policy, call, { member: this.member(), settings })
      return vote === '{"kind":"approve"}'
        ? APPROVED
        : verdictOf(decodeValue(vote), `the vote hook of ${name}`, id, this.log)
    } catch (error) {
      const { reason, message } = reportOf(error)
      this.log.warn({ id, policy: name, reason, problem: message }, 'a vote hook failed, which counts as a rejection')
      return rejected(`the vote hook of ${name} failed; this member's log says why`)
    }
  }
}
