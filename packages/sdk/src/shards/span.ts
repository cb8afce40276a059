/** Commits one part in each of several shards, or none (docs/shards.md). */
import { LIMITS, type Call, type CommitReceipt, type Hex } from '@psephos/core'
import { quote } from '@psephos/core/values'
import { transact, type Span } from '../calls/transact.js'
import type { BatchOptions } from '../calls/types.js'
import { checkLength } from '../calls/values.js'
import type { Caller, Wait } from '../connection/caller.js'
import { invalidArgument, PsephosError } from '../error.js'
import type { Receipt } from '../receipts/receipt.js'
import { forgetLinks, linksOf, linkTo, type Links } from './links.js'
import { spanningReceipt } from './receipt.js'

/** A transaction's calls in one shard, whose caller is connected. */
export interface Part {
  caller: Caller
  calls: Call[]
  /** In a batch, the place of each call in the whole. */
  places?: number[]
}

interface Named extends Part {
  /** As the ledger knows it, which may not be what that shard calls itself. */
  name: string
  links: Links
}

const networkOf = ({ caller }: Part): Hex => caller.connection.network

/** Why that shard will not join a transaction of these, with that home, if it will not. */
function objectionOf(part: Named, parts: readonly Named[], home?: Named): string | undefined {
  for (const other of parts) {
    if (other === part) continue
    const link = linkTo(part.links, networkOf(other))
    if (!link?.isLinked) return `${part.name} is not linked to ${other.name}`
    if (other === home && !link.mayBeHome) return `${part.name} does not let ${other.name} be home`
  }
  return undefined
}

/** Home first. What is remembered of the links may be out of date, so only a fresh answer refuses anything. */
async function arrange(own: Caller, parts: readonly Part[], wait: Wait, isFresh = false): Promise<Named[]> {
  const all = await Promise.all(
    parts.map(({ caller }) => linksOf(caller, wait, () => !isFresh).catch(blaming(caller.name))),
  )
  const named = parts.map((part, at) => ({ ...part, name: part.caller.name!, links: all[at]! }))
  const objectionTo = (home?: Named): string | undefined =>
    named.map((part) => objectionOf(part, named, home)).find(Boolean)
  const candidates = [...named.filter((part) => networkOf(part) === own.connection.network), ...named]
  const home = candidates.find((part) => !objectionTo(part))
  if (home) return [home, ...named.filter((part) => part !== home)]
  if (!isFresh) return arrange(own, parts, wait, true)
  const message = objectionTo() ?? `no shard may be home of this transaction: ${named.map(objectionTo).join('; ')}`
  throw new PsephosError('INVALID_ARGUMENT', message, { reason: 'UNLINKED' })
}

function disclosedOf(parts: readonly Named[], disclose: BatchOptions['disclose'] = false): Named[] {
  const names = parts.map(({ name }) => name)
  if (disclose === false) return []
  if (disclose !== true) {
    return disclose.map((given) => {
      const part = parts.find((part) => [part.name, networkOf(part)].includes(given))
      if (part) return part
      throw invalidArgument('disclose', `no call is in ${quote(given)}; the calls are in: ${names.join(', ')}`)
    })
  }
  const members = parts.map(({ caller }) => caller.connection.client.epochs.current.members.map(({ name }) => name))
  const everyone = new Set(members.flat())
  const open = parts.filter((_, at) => members[at]!.length === everyone.size)
  if (open.length > 0) return open
  const problem =
    "each of these shards lacks some member of another, which would see the shard's calls. " +
    `If that is meant, name the shards to disclose, as in disclose: [${quote(names[0]!)}]`
  throw invalidArgument('disclose', problem)
}

/** Says which shard an error is from, and which call of the whole batch. */
function blame(error: PsephosError, shard: string, { calls, places }: Partial<Part> = {}, isOfCall = false): void {
  if (error.shard) return
  const before = error.message
  // A shard does not number the only call that it has.
  const index = error.callIndex ?? (isOfCall && calls?.length === 1 ? 0 : undefined)
  const callIndex = index === undefined ? undefined : places?.[index]
  let message = before
  if (callIndex !== undefined && error.callIndex !== undefined)
    message = before.replace(/calls\[\d+\] /, `calls[${callIndex}] `)
  else if (callIndex !== undefined)
    message = `calls[${callIndex}] (${calls![0]!.contract}.${calls![0]!.method}): ${before}`
  message = `${shard}: ${message}`
  Object.assign(
    error,
    { shard, stack: error.stack?.replace(before, () => message) },
    callIndex !== undefined && { callIndex },
  )
  error.message = message
}

function blaming(shard: string | undefined): (error: unknown) => never {
  return (error) => {
    if (shard && error instanceof PsephosError) blame(error, shard)
    throw error
  }
}

/** The result has an item for each call that has a place. */
export async function commitParts<Result>(
  own: Caller,
  given: readonly Part[],
  wait: Wait,
  options: BatchOptions,
): Promise<Receipt<Result>> {
  if (given.length === 1) {
    const [{ caller, calls, places }] = given as [Part]
    const sent = transact<Result>(caller, calls, wait, options, { isBatch: places !== undefined })
    return caller === own ? sent : sent.catch(blaming(caller.name))
  }
  if (given.length > LIMITS.spanShards) {
    const message = `a transaction spans at most ${LIMITS.spanShards} shards, and this has ${given.length}`
    throw new PsephosError('LIMIT_EXCEEDED', message)
  }
  const parts = await arrange(own, given, wait)
  const disclosed = new Set(disclosedOf(parts, options.disclose))
  for (const part of parts) checkLength([...new Set([part, ...disclosed])].flatMap(({ calls }) => calls))
  const [home, ...guests] = parts as [Named, ...Named[]]
  for (const { caller } of guests) {
    if (caller.isClosed) throw caller.unavailable(wait)
    if (caller.connection.client.isTimeInDoubt) await caller.askTime(wait).catch(blaming(caller.name))
  }
  const sent = transact<Result>(home.caller, home.calls, wait, options, { span: spanOf(parts, disclosed) })
  for (const { caller } of guests) hold(caller, sent)
  return sent
}

/** So that a guest's links stay open for the transaction, and its gateway is replaced if it stalls. */
function hold(caller: Caller, sent: Promise<unknown>): void {
  const held = caller.run<void>({ endUs: Infinity, signal: undefined }, (done) => {
    const end = (): void => done()
    sent.then(end, end)
    return { abandon: end, deadlineUs: Infinity }
  })
  held.catch(() => {})
}

function spanOf(parts: readonly Named[], disclosed: ReadonlySet<Part>): Span {
  const [home, ...guests] = parts.map((part) => ({
    client: part.caller.connection.client,
    calls: part.calls,
    isDisclosed: disclosed.has(part),
  }))
  return {
    request: { isDisclosed: home!.isDisclosed, guests },
    callers: parts.map(({ caller }) => caller),
    receiptOf(id: Hex, receipts: readonly CommitReceipt[]) {
      const receipt = spanningReceipt(
        id,
        parts.map(({ caller, name }, at) => ({ caller, name, receipt: receipts[at]! })),
      )
      const result: unknown[] = []
      parts.forEach(({ places }, at) =>
        places?.forEach((place, index) => (result[place] = receipt.parts[at]!.result[index])),
      )
      return { ...receipt, result: parts[0]!.places && result }
    },
    explain(error, result) {
      const isUnlinked = result.type === 'inadmissible' && result.code === 'unlinked'
      if (isUnlinked) for (const { caller } of parts) forgetLinks(caller)
      if ('part' in result) {
        const isOfCall = result.type === 'failed' || (result.type === 'inadmissible' && !isUnlinked)
        if (result.type === 'dropped' && result.isUnheard)
          error.message = `it has not heard ${parts[0]!.name} sealing: check that its nodes reach that shard's. So ${error.message}`
        return blame(error, parts[result.part]!.name, parts[result.part], isOfCall)
      }
      // Too few members of any one shard hold up the whole, and the driver does not say which.
      const isShort = ({ caller }: Part): boolean => {
        const { reachable, needed } = caller.connection.client.reach
        return reachable.length < needed
      }
      const short = ['unavailable', 'unknown'].includes(result.type) ? parts.slice(1).find(isShort) : undefined
      if (short) error.message += `. Too few members of ${short.name} answer${short.caller.connection.problems()}`
      Object.assign(error, { shard: (result.type === 'unavailable' && short ? short : parts[0]!).name })
    },
  }
}
