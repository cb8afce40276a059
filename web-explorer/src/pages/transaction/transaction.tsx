import type { TransactionDetail } from '@psephos/node/explorer-api'
import { useMemo } from 'react'
import { useRead } from '../../node/ask.js'
import { isHash } from '../../node/links.js'
import { checkDetail, type Proven } from '../../trust/checks.js'
import { useNetwork, useStatus } from '../../trust/network.js'
import { CheckResult } from '../../trust/check-result.js'
import { Votes } from '../../votes/ballot.js'
import { CertificateCard } from '../../votes/certificate.js'
import { Badge } from '../../widgets/badge.js'
import { Download } from '../../widgets/download.js'
import { Card, Empty, Facts, Loaded, Missing, Title } from '../../widgets/page.js'
import { Id, UserLink, whole } from '../../widgets/text.js'
import { Moment, utc } from '../../widgets/time.js'
import { CallTitle } from '../../widgets/transactions.js'
import { Calls, Events } from './calls.js'
import { Reads, Writes } from './effects.js'
import { Ending } from './ending.js'
import { Timeline } from './timeline.js'

const POLL_MS = 500

/** Once a check holds, all that the page shows of the votes, the calls and the block comes from what was checked. */
function asProven(detail: TransactionDetail, proven: Proven): TransactionDetail {
  const { ballot, timeUs, intent, inclusion } = proven
  const { commit } = detail
  const outcome = commit?.effects.outcome.type
  const header = inclusion?.block.header
  const call = intent?.calls[0]
  const reported = detail.attempts.find((attempt) => attempt.timeUs === timeUs)
  return {
    ...detail,
    state: !outcome ? 'rejected' : outcome !== 'returned' ? outcome : inclusion ? 'sealed' : 'committed',
    timeUs,
    intent,
    caller: commit?.effects.caller ?? detail.caller,
    title: call && `${call.contract}.${call.method}`,
    calls: intent?.calls.length ?? 0,
    deadlineUs: intent?.deadlineUs ?? detail.deadlineUs,
    height: header?.height,
    attempts: [...detail.attempts.filter((attempt) => attempt.timeUs < timeUs), { ...reported, timeUs, ballot }],
  }
}

function claimOf({ commit, height, state, attempts }: TransactionDetail, proven: Proven | undefined): string {
  if (!proven) {
    if (state === 'pending' || state === 'applicable') return 'It has no certificate yet. This page follows it.'
    return attempts.at(-1)!.ballot
      ? 'This node saw a certificate that aborted its last attempt, and no longer has the signatures.'
      : 'Nothing commits after its deadline, and the ledger is sealed past that time without it.'
  }
  const signers = `${proven.ballot.votes.filter(({ signed }) => signed).length} members`
  if (!commit)
    return `${signers} signed the certificate that aborted this attempt. That no other attempt committed is reported by this node.`
  const signed = `${signers} signed the certificate for these calls and effects`
  return height === undefined
    ? `${signed}. It is final, and awaits its block.`
    : `${signed}, and its Merkle path leads to the seal of block ${whole(height)}.`
}

function Transaction({ id, reported }: { id: string; reported: TransactionDetail }) {
  const network = useNetwork()
  const check = useMemo(() => checkDetail(id, reported, network), [id, reported, network])
  const proven = check?.holds ? check.value : undefined
  const detail = proven ? asProven(reported, proven) : reported
  const { state, commit, intent, attempts, title, calls, caller, timeUs, deadlineUs } = detail
  const { ballot } = attempts.at(-1)!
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
      <Ending state={state} outcome={commit?.effects.outcome} />
      <CheckResult
        check={check}
        action={
          commit &&
          proven && (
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
          {ballot ? (
            <Votes ballot={ballot} />
          ) : (
            <Card title="Votes">
              <Empty>Members send their votes to the caller. This node sees them only in a certificate.</Empty>
            </Card>
          )}
          <Calls calls={intent?.calls} outcome={commit?.effects.outcome} />
          {commit && (
            <>
              <Writes effects={commit.effects} before={commit.before} />
              <Events events={commit.effects.events} />
              <Reads {...commit} />
            </>
          )}
        </div>
        <div className="stack">
          <Timeline detail={detail} />
          <Card title="Request">
            <Facts
              facts={{
                Caller: <UserLink id={caller} />,
                Key: intent && <Id>{intent.caller}</Id>,
                Driver: intent && intent.driver !== intent.caller && <Id>{intent.driver}</Id>,
                Time: <Moment timeMs={timeUs / 1000} />,
                Deadline: utc(deadlineUs / 1000),
                Idempotency: intent?.idempotency && <Id>{intent.idempotency}</Id>,
              }}
            />
          </Card>
          {ballot && <CertificateCard ballot={ballot} inclusion={proven?.inclusion} />}
        </div>
      </div>
    </>
  )
}

function Unknown({ id }: { id: string }) {
  const status = useStatus()
  return (
    <Missing title="This node has no record of that transaction">
      <p>
        <Id full>{id}</Id>
      </p>
      <p>
        It is in no block{status && ` through ${utc(status.sealedUs / 1000)}`}. If its deadline was earlier, it was
        dropped or rejected, and will never commit. If it arrives, this page will show it.
      </p>
    </Missing>
  )
}

export function TransactionPage({ id }: { id: string }) {
  const isFinal = (answer: TransactionDetail | number | null | undefined): boolean =>
    typeof answer === 'number' || answer?.height !== undefined || answer?.state === 'dropped'
  const read = useRead('transaction', { id }, { enabled: isHash(id), everyMs: (answer) => !isFinal(answer) && POLL_MS })
  if (!isHash(id)) return <Missing title="That is not a transaction id">An id is 64 hex digits.</Missing>
  return (
    <Loaded read={read}>
      {(answer) => {
        if (answer === null) return <Unknown id={id} />
        if (typeof answer !== 'number') return <Transaction id={id} reported={answer} />
        return (
          <Missing title="That transaction has been pruned">
            It is in block {whole(answer)}, which this node no longer keeps. A proof taken earlier still verifies.
          </Missing>
        )
      }}
    </Loaded>
  )
}
