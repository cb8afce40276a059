import { decode, isRuleMet, outcomeCodec, type AbortReason, type Rule } from '@psephos/core'
import type { Ballot, MemberVote } from '@psephos/node/explorer-api'
import { Card } from '../widgets/page.js'
import { Table, type Column } from '../widgets/table.js'
import { counted, MemberLink, Tags, Text } from '../widgets/text.js'
import { TransactionLink } from '../widgets/transactions.js'
import { StateKey } from '../widgets/value.js'
import { isHash } from '../node/links.js'
import { inShard, type OfShard } from '../node/shards.js'
import { inOrder, Marked, Pebble } from './pebbles.js'
import { Quorum } from './quorum.js'

const CAUSES: Record<AbortReason, string> = {
  policy: '',
  conflict: 'A later transaction had already read what it writes',
  late: 'Its window closed first',
  duplicate: 'It repeats an earlier transaction',
  epoch: 'The membership had changed',
  unauthorized: 'Not authorised',
  invalid: 'Not valid',
  limit: 'Over a limit',
  stale: 'What it read has changed',
  rate: 'Its caller was over a quota',
  neighbour: 'Objected to another transaction',
  split: 'Its bundle was full',
  failed: 'Its part in this shard failed',
  unlinked: 'These shards may not share it',
  unheard: 'It had no recent word from another of the shards',
  withheld: 'Objected, for a reason that is not shown here',
}

/** A failed part's outcome is whatever the member chose to sign. */
function describeFailure(detail: string): string {
  try {
    const outcome = decode(outcomeCodec, detail)
    return outcome.type === 'failed' ? [outcome.reason, outcome.message].filter(Boolean).join(', ') : detail
  } catch {
    return detail
  }
}

export function Reason({ vote: { mark, cause, detail, path } }: { vote: MemberVote }) {
  if (mark === 'absent') return <span className="muted">Whether and how they voted is not shown</span>
  if (mark === 'differed') return <span className="muted">It executed to other effects</span>
  if (!cause) return null
  const isKey = cause === 'conflict' || cause === 'late'
  return (
    <>
      {CAUSES[cause]}
      {CAUSES[cause] && (detail || (isKey && path)) && ': '}
      {isKey && path && <StateKey stateKey={path} />}
      {detail &&
        (cause === 'duplicate' && isHash(detail) ? (
          <TransactionLink id={detail} />
        ) : (
          <Text>{cause === 'failed' ? describeFailure(detail) : detail}</Text>
        ))}
    </>
  )
}

/** Members that cast the same vote for the same reason share a row. */
const columnsOf = (isForeign = false): Column<MemberVote[]>[] => [
  { name: 'Vote', cell: ([vote]) => <Marked mark={vote!.mark} />, look: 'tight' },
  {
    name: 'Members, and their reason',
    cell: (votes) => (
      <>
        {isForeign ? (
          <Tags names={votes.map(({ member }) => member)} />
        ) : (
          <span className="tags">
            {votes.map(({ member }) => (
              <MemberLink key={member} name={member} />
            ))}
          </span>
        )}
        <div>
          <Reason vote={votes[0]!} />
        </div>
      </>
    ),
  },
]

function grouped(votes: MemberVote[]): MemberVote[][] {
  const groups = Map.groupBy(votes, ({ mark, cause, detail, path }) => JSON.stringify([mark, cause, detail, path]))
  return inOrder([...groups.values()], ([vote]) => vote!.mark)
}

function describe({ threshold, parts }: Rule): string {
  if (parts.some(([, weight]) => weight !== 1)) return `A weight of ${threshold} among`
  return threshold === parts.length ? 'All of' : threshold === 1 ? 'Any of' : `At least ${threshold} of`
}

function RuleParts({ rule, votes }: { rule: Rule; votes: MemberVote[] }) {
  const approving = new Set(votes.filter(({ mark }) => mark === 'approved').map(({ member }) => member))
  const isMet = isRuleMet(rule, approving)
  const isWeighted = rule.parts.some(([, weight]) => weight !== 1)
  return (
    <div className="rule">
      <span className="muted">{describe(rule)}</span>
      {rule.parts.map(([part, weight], at) => (
        <div key={at} className="marked">
          {typeof part === 'string' ? (
            <>
              <Pebble mark={votes.find(({ member }) => member === part)?.mark ?? 'absent'} />
              {part}
            </>
          ) : (
            <RuleParts rule={part} votes={votes} />
          )}
          {isWeighted && <span className="muted">× {weight}</span>}
        </div>
      ))}
      <span className={`badge ${isMet ? 'good' : 'bad'}`}>{isMet ? 'met' : 'not met'}</span>
    </div>
  )
}

/** Votes can be missing from a certificate, and be taken out of a proof, so an absent one says nothing. */
export function Votes({ ballot, shard, isForeign }: { ballot: Ballot } & OfShard) {
  const { votes, rule, needed, hasFastPath, digest } = ballot
  const n = votes.length
  const approvals = votes.filter(({ mark }) => mark === 'approved').length
  const isWhole = votes.every(({ mark }) => mark !== 'absent')
  // Under a rule, even all the votes are first logged.
  const fast = rule || !hasFastPath || needed === n || !isWhole ? [] : [{ name: 'Fast path', count: n }]
  const count = `${approvals} of ${n} members approved`
  const summary = isWhole
    ? count
    : approvals >= needed
      ? `At least ${count}`
      : `This proof holds ${counted(approvals, 'approval')}`
  return (
    <Card title={inShard('Votes', shard)} aside={summary}>
      <Quorum
        seats={votes.map(({ member, mark }) => ({ name: member, mark }))}
        thresholds={[{ name: 'Commit quorum', count: needed }, ...fast]}
        isPartial={digest !== null && !isWhole}
      />
      {rule && (
        <div className="demanded">
          <h3>The policy’s rule</h3>
          <RuleParts rule={rule} votes={votes} />
        </div>
      )}
      <Table rows={grouped(votes)} columns={columnsOf(isForeign)} />
    </Card>
  )
}
