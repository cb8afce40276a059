import type { Overview, Sample, Status } from '@psephos/node/explorer-api'
import { useState } from 'react'
import { lagOf } from '../../frame/banners.js'
import { LIVE, useRead } from '../../node/ask.js'
import { useNetwork, useStatus } from '../../trust/network.js'
import { Card, Facts, Loaded, Title } from '../../widgets/page.js'
import { Table } from '../../widgets/table.js'
import { BlockLink, counted, MemberLink, whole } from '../../widgets/text.js'
import { duration, utc } from '../../widgets/time.js'
import { Transactions } from '../../widgets/transactions.js'
import { Health, useHealth } from '../members/health.js'
import { Chart } from './chart.js'

const RATE_SECONDS = 10

function Charts({ samples }: { samples: Sample[] }) {
  const { hasFastPath } = useNetwork().epochs.current.quorums
  const sum = (some: Sample[], count: (sample: Sample) => number): number =>
    some.reduce((all, one) => all + count(one), 0)
  const commits = ({ fast, slow }: Sample): number => fast + slow
  const recent = samples.slice(-RATE_SECONDS)
  const total = sum(samples, commits)
  const latency = samples.findLast(({ latencyMs }) => latencyMs)?.latencyMs
  const rate = (value: number): string => `${whole(value < 10 ? Math.round(10 * value) / 10 : Math.round(value))} tx/s`
  // Rounded down, so that 100% means every one.
  const percent = (share: number): string => `${Math.floor(100 * share)}%`
  const idle = 'No commits in the last two minutes'
  return (
    <div className="charts">
      <Chart
        name="Throughput"
        figure={rate(sum(recent, commits) / (recent.length || 1))}
        caption={`over ${RATE_SECONDS} s`}
        points={samples.map((sample) => ({ timeMs: sample.timeMs, value: commits(sample) || undefined }))}
        format={rate}
        empty={idle}
      />
      <Chart
        name="Commit latency"
        figure={latency ? duration(latency.median) : '–'}
        caption={latency ? `median, p99 ${duration(latency.p99)}` : ''}
        points={samples.map(({ timeMs, latencyMs }) => ({ timeMs, value: latencyMs?.median, high: latencyMs?.p99 }))}
        format={duration}
        empty="Measured while the explorer is open"
      />
      {hasFastPath && (
        <Chart
          name="Fast path"
          figure={total > 0 ? percent(sum(samples, ({ fast }) => fast) / total) : '–'}
          caption={total > 0 ? `of ${counted(total, 'commit')}` : ''}
          points={samples.map((sample) => ({
            timeMs: sample.timeMs,
            value: commits(sample) > 0 ? sample.fast / commits(sample) : undefined,
          }))}
          format={percent}
          top={1}
          empty={idle}
        />
      )}
    </div>
  )
}

function Feed({ feed }: Pick<Overview, 'feed'>) {
  const isPruned = (useStatus()?.prunedHeight ?? 0) > 0
  const [paused, setPaused] = useState<Overview['feed']>()
  const pause = <button onClick={() => setPaused(paused ? undefined : feed)}>{paused ? 'Resume' : 'Pause'}</button>
  return (
    <Card title={paused ? 'Transactions, paused' : 'Live transactions'} aside={pause}>
      <Transactions
        rows={paused ?? feed}
        omit="Block"
        empty={
          <>
            {isPruned ? 'None since this node was pruned.' : 'No transactions yet.'} Make one with{' '}
            <code>psephos call</code> or the SDK, and watch it arrive here.
          </>
        }
      />
    </Card>
  )
}

function Sidebar({ status }: { status: Status }) {
  const { members } = useNetwork().epochs.current
  const health = useHealth()
  const ledger = lagOf(status) ?? (health?.isStopped ? 'Standing still' : 'Up to date')
  return (
    <div className="stack">
      <Card title="Members" aside={health?.summary ?? 'Unknown'}>
        <Table
          rows={members}
          columns={[
            { name: 'Member', cell: ({ name }) => <MemberLink name={name} /> },
            { name: 'Health', cell: ({ name }) => <Health member={name} /> },
          ]}
        />
      </Card>
      <Card title="This node" aside={!health && `As of ${utc(status.nowMs)}`}>
        <Facts
          facts={{
            Role: status.member ? <MemberLink name={status.member} /> : 'Observer',
            Ledger: health ? ledger : 'Unknown: it does not answer',
            'Last block': <BlockLink height={status.height} />,
            'Sealed to': utc(status.sealedUs / 1000),
            Unsealed: counted(status.unsealedAttempts!, 'attempt'),
            Epoch: status.epoch,
          }}
        />
      </Card>
    </div>
  )
}

export function OverviewPage() {
  const read = useRead('overview', {}, LIVE)
  const status = useStatus()
  return (
    <>
      <Title name="Overview" />
      <Loaded read={read}>
        {({ samples, feed }) => (
          <>
            {!read.isError && <Charts samples={samples} />}
            <div className="columns">
              <Feed feed={feed} />
              {status && <Sidebar status={status} />}
            </div>
          </>
        )}
      </Loaded>
    </>
  )
}
