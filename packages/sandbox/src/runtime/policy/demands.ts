/** Resolves what `require` hooks return: into a failure, one quorum rule, and the approvals that people must give. */
import {
  checkValue,
  encodeValue,
  InvalidValue,
  isPlainObject,
  isRuleMet,
  LIMITS,
  NO_MEMBER,
  spanMs,
  type Committee,
  type Descriptor,
  type Rule,
} from '@psephos/core'
import { Failed, listed, overLimit } from '../failed.js'
import type { MeteredState } from '../state/metered.js'

/** What one policy demands of people before one call may run. */
export interface ApprovalsDemand {
  readonly policy: string
  readonly role: string
  readonly member?: string
  readonly count: number
  readonly excludeCaller: boolean
  readonly expiresInMs: number
}

const optional = (of: Descriptor): Descriptor => ({ type: 'optional', of })
const [ANY, STRING] = [{ type: 'unknown' }, { type: 'string' }] as const
const FORBID: Descriptor = { type: 'object', fields: { kind: STRING, reason: STRING, data: ANY } }
const WEIGHT: Descriptor = { type: 'int', min: 0, max: 2 ** 40 }
const QUORUM: Descriptor = {
  type: 'object',
  fields: {
    kind: { type: 'enum', values: ['quorum'] },
    threshold: ANY,
    parts: optional({ type: 'array', of: { type: 'tuple', items: [ANY, WEIGHT] }, max: 10_000 }),
  },
}
const APPROVALS: Descriptor = {
  type: 'object',
  fields: {
    role: { type: 'string', min: 1, max: 64 },
    member: optional({ type: 'member' }),
    count: optional({ type: 'int', min: 1, max: LIMITS.members }),
    excludeCaller: optional({ type: 'boolean' }),
    expiresIn: ANY,
  },
}

const MAJORITY = { kind: 'quorum', threshold: 'majority' }
const MAX_EXPIRY_MS = spanMs('366d')

function durationMs(given: unknown): number {
  const ms = spanMs(given)
  if (Number.isSafeInteger(ms) && ms > 0 && ms <= MAX_EXPIRY_MS) return ms
  throw new InvalidValue("expected a time such as '90s', '30m', '12h' or '2d', of at most 366 days", 'expiresIn')
}

function kindOf(demand: unknown): unknown {
  return isPlainObject(demand) ? demand.kind : undefined
}

export class Demands {
  /** Both by their text, as a batch makes the same demand many times. */
  #rules?: Map<string, Rule>
  #approvals?: Map<string, ApprovalsDemand>
  /** More than the joined rule takes in a vote. */
  #rulesLength = 0

  constructor(
    private readonly committee: Committee,
    private readonly state: MeteredState,
  ) {}

  get rule(): Rule | null {
    if (!this.#rules) return null
    const rules = [...this.#rules.values()]
    return rules.length === 1 ? rules[0]! : { threshold: rules.length, parts: rules.map((rule) => [rule, 1]) }
  }

  get approvals(): ApprovalsDemand[] {
    return this.#approvals ? [...this.#approvals.values()] : []
  }

  /** @throws Failed if it forbids, and InvalidValue if it is no demand */
  add(policy: string, demand: unknown): void {
    const kind = kindOf(demand)
    if (demand === undefined || kind === 'approve') return
    if (kind === 'forbid') {
      checkValue(FORBID, demand)
      const { reason, data } = demand as { reason: string; data: unknown }
      throw new Failed('forbidden', reason, `${policy} forbids this call: ${reason}`, encodeValue(data))
    }
    if (kind === 'approvals') return this.#addApprovals(policy, demand)
    if (kind !== 'quorum')
      throw new InvalidValue('require must return nothing, forbid(…), approvals(…) or a quorum rule')
    // One level is kept for joining the rules of several calls.
    const rule = this.#resolve(policy, demand, LIMITS.ruleDepth - 1, true)
    if (rule) this.#addRule(policy, rule)
  }

  #addApprovals(policy: string, demand: unknown): void {
    const { options } = demand as { options: Partial<ApprovalsDemand> & { role: string; expiresIn?: unknown } }
    if (Object(options).member === NO_MEMBER) {
      const problem = `${policy} asks for approvals from the member of a contract's account, which has none: name a member`
      throw new Failed('forbidden', 'RULE_UNSATISFIABLE', problem)
    }
    checkValue(APPROVALS, options)
    const { role, member, count = 1, excludeCaller = false, expiresIn = '7d' } = options
    const names = this.#names()
    if (member === undefined ? count > names.length : !names.includes(member)) throw this.#unmeetable(policy)
    const approvals = { policy, role, member, count, excludeCaller, expiresInMs: durationMs(expiresIn) }
    ;(this.#approvals ??= new Map()).set(encodeValue(approvals), approvals)
  }

  #addRule(policy: string, rule: Rule): void {
    if (!isRuleMet(rule, new Set(this.#names()))) throw this.#unmeetable(policy)
    const text = JSON.stringify(rule)
    if ((this.#rules ??= new Map()).has(text)) return
    this.state.countOutput(text.length)
    this.#rules.set(text, rule)
    this.#rulesLength += text.length
    if (this.#rules.size > LIMITS.members || this.#rulesLength > LIMITS.ruleLength) {
      const most = `${LIMITS.members} different quorum rules, of ${LIMITS.ruleLength} characters in all`
      throw overLimit('TOO_MANY_RULES', `one transaction may need at most ${most}`)
    }
  }

  /** Undefined if it holds nothing but approvals, which are allowed where every enclosing rule is an `all`. */
  #resolve(policy: string, demand: unknown, depthLeft: number, isNeeded: boolean): Rule | undefined {
    checkValue(QUORUM, demand)
    if (depthLeft === 0) throw new InvalidValue(`a rule may be nested at most ${LIMITS.ruleDepth - 1} deep`)
    const names = this.#names()
    const { threshold, parts: given = names.map((name) => [name, 1]) } = demand as {
      threshold: unknown
      parts?: [unknown, number][]
    }
    if (given.length === 0) throw this.#unmeetable(policy)
    const needsEach = isNeeded && threshold === 'all'
    // A part that is named twice counts once, or one vote would count twice.
    const distinct = new Map<string, [string | Rule, number]>()
    for (const [part, weight] of given) {
      if (kindOf(part) === 'approvals') {
        if (!needsEach) throw new InvalidValue('approvals(…) can be combined only by all(…)')
        this.#addApprovals(policy, part)
        continue
      }
      // A contract's account belongs to the consortium as a whole.
      const resolved =
        part === NO_MEMBER
          ? this.#resolve(policy, MAJORITY, depthLeft - 1, false)
          : typeof part === 'string'
            ? part
            : this.#resolve(policy, part, depthLeft - 1, needsEach)
      if (resolved !== undefined) distinct.set(JSON.stringify(resolved), [resolved, weight])
    }
    if (distinct.size === 0) return undefined
    const all = [...distinct.values()]
    const total = all.reduce((sum, [, weight]) => sum + weight, 0)
    const needed =
      threshold === 'all' ? total : threshold === 'majority' ? Math.floor(total / 2) + 1 : (threshold as number)
    if (!Number.isSafeInteger(needed) || needed < 1) throw new InvalidValue('a threshold is a whole number, at least 1')
    // A name outside the committee still counts towards the threshold, but can never vote.
    const parts = all.filter(([part]) => typeof part !== 'string' || names.includes(part))
    if (parts.length > LIMITS.members) throw new InvalidValue(`a rule may have at most ${LIMITS.members} parts`)
    return { threshold: needed, parts }
  }

  #names(): string[] {
    return this.committee.members.map(({ name }) => name)
  }

  #unmeetable(policy: string): Failed {
    const message = `${policy} demands what can never be met; the members are: ${listed(this.#names())}`
    return new Failed('forbidden', 'RULE_UNSATISFIABLE', message)
  }
}
