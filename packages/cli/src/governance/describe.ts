import { toPlainJson } from '@psephos/core'
import type { CommitteeChange, Progress, Proposal } from '@psephos/sdk'
import { deploymentsIn, hasCount, inPlainWords, NO_COUNT, standingOfPreview } from '@psephos/sdk/governance/plain-words'
import { describeTolerance } from '@psephos/sdk/governance/tolerance'
import { columns } from '../frame/output.js'

const plain = (value: unknown): string => (value === undefined ? 'nothing' : JSON.stringify(toPlainJson(value)))
const indented = (lines: string[]): string[] => lines.map((line) => `  ${line}`)
const section = (title: string, lines: string[]): string[] => (lines.length > 0 ? [title, ...indented(lines)] : [])

export const timeOf = (ms: number): string => new Date(ms).toISOString().replace(/\.\d+/, '')

export function describeProgress({ role, member, of, needed, approvedBy, rejectedBy }: Progress): string {
  const who = of === 'members' ? `members, by the role ${role}` : `holders of the role ${role} at ${member}`
  const sides = Object.entries({ for: approvedBy, against: rejectedBy }).filter(([, names]) => names.length > 0)
  return [
    `Approved by ${approvedBy.length} of the ${needed} needed (${who})`,
    ...sides.map(([side, names]) => `${side}: ${names.join(', ')}`),
  ].join('; ')
}

export function describeChange({ epoch, n, f, t }: CommitteeChange): string {
  return `Epoch ${epoch} begins within seconds, with f = ${f}. ${describeTolerance(n, { f, t })}`
}

function describeVote({ user, approves, at, reason, discounted }: Proposal['votes'][number]): unknown[] {
  const side = approves ? 'for' : 'against'
  return [user, discounted ? `${side} (does not count: ${discounted})` : side, timeOf(at), reason]
}

function isUpgrade({ contract, name, data }: Proposal['preview']['events'][number]): boolean {
  return contract === '_registry' && name === 'Deployed' && 'replaces' in Object(data)
}

/** @param where The options by which the commands that it suggests reach the same shard. */
export function describeProposal(proposal: Proposal, where = ''): string[] {
  const { id, state, reason, caller, proposedAt, expiresAt, calls, preview, progress, countedAt, votes, result } =
    proposal
  const writes = preview.writes.map(({ contract, table, key, before, after, added }) => {
    const change = added === undefined ? `${plain(before)} -> ${plain(after)}` : `add ${added}`
    return `${contract}.${table} ${plain(key)}: ${change}`
  })
  const effects = [
    ...writes,
    ...preview.events.map(({ contract, name, data }) => `emit ${contract}.${name} ${plain(data)}`),
    ...(preview.truncated ? ['and more than is shown here'] : []),
  ]
  const { changes, warnings } = inPlainWords(proposal)
  const check = `Check this code against sources that you trust: psephos contract verify --proposal ${id}${where} <files>`
  return [
    ...warnings,
    ...(deploymentsIn(preview).length > 0 ? [check] : []),
    ...(state === 'pending' && preview.events.some(isUpgrade)
      ? [`Try it on the live rows: psephos contract dry-run --proposal ${id}${where}`]
      : []),
    ...columns([
      ['proposal', id],
      ['state', reason ? `${state}: ${reason}` : state],
      ['caller', caller],
      ...(proposal.scheduledBy === undefined ? [] : [['scheduled by', proposal.scheduledBy]]),
      ['proposed', timeOf(proposedAt)],
      ['expires', timeOf(expiresAt)],
      ...(result === undefined ? [] : [['result', plain(result)]]),
    ]),
    ...section('asks to', changes),
    ...section(
      'calls',
      calls.map(({ contract, method, args }) => `${contract}.${method} ${plain(args)}`),
    ),
    ...section(`effects. ${standingOfPreview(proposal)}`, effects),
    ...(hasCount(proposal)
      ? section(countedAt ? `needed, as counted at ${timeOf(countedAt)}` : 'needs', progress.map(describeProgress))
      : [NO_COUNT]),
    ...section('votes', columns(votes.map(describeVote))),
  ]
}
