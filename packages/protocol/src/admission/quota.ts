import { own } from '@psephos/core'
import type { Principal } from '../execution/executor.js'
import { Bucket } from './bucket.js'

export type RequestKind = 'transactions' | 'reads'

/** That a caller is over a quota of `perSecond`, and for how long. */
export interface Excess {
  retryAfterMs: number
  perSecond: number
}

/** Charges a caller for one request made at `timeUs`, unless it is over its quota. */
export type Quota = (caller: Principal, kind: RequestKind, timeUs: number) => Excess | undefined

/**
 * By whom they bind: `alice@acme`, each of `*@acme` or each of `*@*`; all the users of `acme` together, or those of
 * each member, `*`. For each kind of request, the most exact rule for the user and the one for its member both hold.
 */
export type QuotaRules = Readonly<Record<string, Partial<Record<`${RequestKind}PerSecond`, number>>>>

/** A caller that came back for each single token would be turned away more often than served. */
const LEAST_WAIT_MS = 100
const SWEEP_US = 10_000_000

/** Officers decide on changes, and nodes enact them. Whoever could revoke a flooder must not be locked out by it. */
export function isGovernor({ roles }: Principal): boolean {
  return roles.includes('officer') || roles.includes('node')
}

export function createQuota(rules: QuotaRules): Quota | undefined {
  if (Object.keys(rules).length === 0) return undefined
  const buckets = new Map<string, Bucket>()
  let sweptUs = 0

  function bucketOf(kind: RequestKind, names: string[]): Bucket[] {
    const key = `${kind} ${names[0]}`
    const known = buckets.get(key)
    if (known) return [known]
    const perSecond = names.map((name) => own(rules, name)?.[`${kind}PerSecond`]).find((rate) => rate !== undefined)
    return perSecond === undefined ? [] : [buckets.set(key, new Bucket(perSecond)).get(key)!]
  }

  return (caller, kind, timeUs) => {
    const { id, member } = caller
    if (timeUs - sweptUs > SWEEP_US) {
      sweptUs = timeUs
      for (const [key, bucket] of buckets) if (bucket.isFull(timeUs)) buckets.delete(key)
    }
    const binding = bucketOf(kind, [id, `*@${member}`, '*@*'])
    if (!isGovernor(caller)) binding.push(...bucketOf(kind, [member, '*']))
    for (const bucket of binding) {
      const waitMs = Math.ceil(bucket.waitUs(timeUs) / 1000)
      if (waitMs > 0) return { retryAfterMs: Math.max(waitMs, LEAST_WAIT_MS), perSecond: bucket.perSecond }
    }
    for (const bucket of binding) bucket.spend(timeUs)
    return undefined
  }
}

/** As the detail of an abort vote. */
export function encodeExcess({ retryAfterMs, perSecond }: Excess): string {
  return `${retryAfterMs} ${perSecond}`
}

export function decodeExcess(detail: string): Excess | undefined {
  const [retryAfterMs = NaN, perSecond = NaN] = detail.split(' ').map(Number)
  return Number.isSafeInteger(retryAfterMs) && retryAfterMs > 0 && perSecond > 0
    ? { retryAfterMs, perSecond }
    : undefined
}
