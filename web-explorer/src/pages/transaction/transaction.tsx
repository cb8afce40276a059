import { enactmentOf, shardsOf } from '@psephos/core'
import type { Absence, TransactionDetail } from '@psephos/node/explorer-api'
import type { StoredStatus } from '@psephos/sdk/governance/proposal'
import { useMemo } from 'react'
import { Link } from 'wouter'
import { useContractQuery, useRead } from '../../node/ask.js'
import { isHash, to } from '../../node/links.js'
import { inShard, useShards } from '../../node/shards.js'
import { checkDetail, isProofWhole, isShortOfVotes, type Proven } from '../../trust/checks.js'
import { useNetwork } from '../../trust/network.js'
import { CheckResult } from '../../trust/check-result.js'
import { Votes } from '../../votes/ballot.js'
import { CertificateCard } from '../../votes/certificate.js'
import { Badge } from '../../widgets/badge.js'
import { Download } from '../../widgets/download.js'
import { Card, Empty, Facts, Loaded, Missing, Title } from '../../widgets/page.js'
import { Id, Text, UserLink } from '../../widgets/text.js'
import { Moment, utc } from '../../widgets/time.js'
import { CallTitle } from '../../widgets/transactions.js'
import { Absent } from './absent.js'
import { Calls, Events, eventsIn } from './calls.js'
import { claimOf } from './claim.js'
import { Reads, Writes } from './effects.js'
import { Ending, NonCommit } from './ending.js'
import { DisclosedCalls, OtherVotes, Span } from './span.js'
import { Timeline } from './timeline.js'

const POLL_MS = 500

/** Once a check holds, all that the page shows of the votes, the calls and the block comes from what was checked. */
function asProven(detail: TransactionDetail, proven: Proven): TransactionDetail {
  const { ballot, timeUs, intent, inclusion, evidence, span } = proven
  const effects = detail.commit?.state?.effects
  const outcome = evidence?.receipt.opening.outcome.type
  const call = intent?.calls[0]
  const attempts = detail.attempts.map((attempt) => (attempt.timeUs === timeUs ? { ...attempt, ballot } : attempt))
  const last = attempts.find((attempt) => attempt.timeUs === timeUs) ?? { timeUs, ballot }
  return {
    ...detail,
    state: !outcome ? detail.state : outcome !== 'returned' ? outcome : inclusion ? 'sealed' : 'committed',
    timeUs,
    intent,
    caller: effects?.caller ?? detail.caller,
    enacts: intent && effects && enactmentOf({ intent, effects }),
    title: call && `${call.contract}.${call.method}`,
    calls: intent?.calls.length ?? 0,
    shards: span.length || undefined,
    deadlineUs: intent?.deadlineUs ?? detail.deadlineUs,
    height: inclusion?.block.header.height,
    attempts: outcome ? [...attempts.filter((attempt) => attempt.timeUs < timeUs), last] : attempts,
  }
}

function ProposalState({ id }: { id: string }) {
  const { data } = useContractQuery<StoredStatus>('_proposals', 'get', { id })
  return data && <Badge state={data.state} />
}

function Request({ detail }: { detail: TransactionDetail }) {
  const { id, state, intent, caller, enacts, timeUs, deadlineUs } = detail
  return (
    <Card title="Request">
      <Facts
        facts={{
          Enacts: enacts && (
            <Link href={to.proposal(enacts.id)}>
              <Text limit={Infinity}>{enacts.title}</Text>
            </Link>
          ),
          Caller: <UserLink id={enacts?.caller ?? caller} />,
          'Sent by': enacts && <UserLink id={caller} />,
          Key: intent && <Id>{intent.caller}</Id>,
          Driver: intent && intent.driver !== intent.caller && <Id>{intent.driver}</Id>,
          Time: <Moment timeMs={timeUs / 1000} />,
          Deadline: utc(deadlineUs / 1000),
          Idempotency: intent?.idempotency && <Id>{intent.idempotency}</Id>,
          'Its proposal': state === 'proposed' && <ProposalState id={id} />,
        }}
      />
    </Card>
  )
}

function Transaction({ id, reported }: { id: string; reported: TransactionDetail }) {
  const network = useNetwork()
  const check = useMemo(() => checkDetail(id, reported, network), [id, reported, network])
  const proven = check?.holds ? check.value : undefined
  const detail = proven ? asProven(reported, proven) : reported
  const { state, commit, intent, attempts, title, calls } = detail
  const ballot = proven?.ballot ?? attempts.findLast((attempt) => attempt.ballot)?.ballot
  const outcome = proven?.evidence?.receipt.opening.outcome ?? commit?.state?.effects.outcome
  const events = commit?.state?.effects.events ?? (proven?.evidence && eventsIn(proven.evidence))
  const span = proven?.span ?? (intent ? shardsOf(network.genesisHash, intent) : [])
  const { own } = useShards()
  const shard = span.length > 0 ? own : undefined
  return (
    <>
      <Title
        name={`Transaction ${id.slice(0, 8)}`}
        within={['Transaction', '/transactions']}
        heading={title === undefined ? 'Transaction' : <CallTitle title={title} calls={calls} />}
        badge={<Badge state={state} />}
      >
        <Id full>{id}</Id>
      </Title>
      {outcome ? <Ending outcome={outcome} /> : <NonCommit detail={detail} ballot={ballot} />}
      <CheckResult
        check={check}
        lacksVotes={proven && isShortOfVotes(proven)}
        action={
          commit &&
          proven &&
          isProofWhole(proven) && (
            <Download name={`proof-${id.slice(0, 12)}.json`} json={commit.proof}>
              Download proof
            </Download>
          )
        }
      >
        {claimOf(detail, proven)}
      </CheckResult>
      <div className="columns">
        <div className="stack">
          {shard && <Span id={id} span={span} intent={intent} />}
          {ballot ? (
            <Votes ballot={ballot} shard={shard} />
          ) : (
            <Card title={inShard('Votes', shard)}>
              <Empty>Members send their votes to the caller. This node sees them only in a certificate.</Empty>
            </Card>
          )}
          <OtherVotes others={proven?.others} />
          <Calls calls={intent?.calls} outcome={outcome} shard={shard} />
          <DisclosedCalls intent={intent} />
          {commit?.state && <Writes {...commit.state} />}
          {events && <Events events={events} />}
          {commit?.state && <Reads {...commit.state} />}
        </div>
        <div className="stack">
          <Timeline detail={detail} />
          <Request detail={detail} />
          {ballot && <CertificateCard ballot={ballot} inclusion={proven?.inclusion} />}
        </div>
      </div>
    </>
  )
}

/** Peers may yet say why one was dropped. */
function isFinal(answer: TransactionDetail | Absence | undefined): boolean {
  if (!answer || 'absence' in answer) return answer?.absence === 'pruned'
  return answer.height !== undefined || (answer.state === 'dropped' && answer.abort !== undefined)
}

export function TransactionPage({ id }: { id: string }) {
  const read = useRead('transaction', { id }, { enabled: isHash(id), everyMs: (answer) => !isFinal(answer) && POLL_MS })
  if (!isHash(id)) return <Missing title="That is not a transaction id">An id is 64 hex digits.</Missing>
  return (
    <Loaded read={read}>
      {(answer) =>
        'absence' in answer ? <Absent id={id} absence={answer} /> : <Transaction id={id} reported={answer} />
      }
    </Loaded>
  )
}
