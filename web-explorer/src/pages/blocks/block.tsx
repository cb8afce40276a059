import { decodeEnvelope, hashHeader, sealedHeaderCodec, type Committee, type Member, type Seal } from '@psephos/core'
import type { BlockDetail } from '@psephos/node/explorer-api'
import { useMemo } from 'react'
import { useRead } from '../../node/ask.js'
import { to } from '../../node/links.js'
import { checkBlock } from '../../trust/checks.js'
import { useNetwork, useStatus } from '../../trust/network.js'
import { CheckResult } from '../../trust/check-result.js'
import { Quorum } from '../../votes/quorum.js'
import { Card, Facts, Loaded, Missing, Pager, Title, useParameter } from '../../widgets/page.js'
import { Table } from '../../widgets/table.js'
import { BlockLink, counted, Id, MemberLink, Text, whole } from '../../widgets/text.js'
import { duration, Moment } from '../../widgets/time.js'
import { Transactions } from '../../widgets/transactions.js'

const BLOCKS: [string, string] = ['Block', '/blocks']

function Members({ title, members }: { title: string; members: readonly Member[] }) {
  return (
    <Card title={title}>
      <Table
        rows={members}
        columns={[
          { name: 'Member', cell: ({ name }) => <MemberLink name={name} /> },
          { name: 'Node key', cell: ({ key }) => <Id>{key}</Id> },
        ]}
      />
    </Card>
  )
}

function SealCard({ seal, committee: { members, quorums } }: { seal: Seal; committee: Committee }) {
  const signers = new Set(seal.map(({ signature }) => signature.signer))
  return (
    <Card title="Seal" aside={`${signers.size} of ${quorums.n} members’ signatures`}>
      <Quorum
        seats={members.map(({ name, key }) =>
          signers.has(key)
            ? { name, mark: 'approved', label: 'Signed' }
            : { name, mark: 'absent', label: 'Not in this seal' },
        )}
        thresholds={[{ name: 'Seal', count: quorums.live }]}
      />
    </Card>
  )
}

function Block({ height, detail: { sealed, transactions } }: { height: number; detail: BlockDetail }) {
  const network = useNetwork()
  const block = useMemo(() => decodeEnvelope(sealedHeaderCodec, sealed), [sealed])
  const check = useMemo(() => checkBlock(height, block, network), [height, block, network])
  const { header, seal } = block
  const committee = network.epochs.committeeOf(header.epoch)
  const hasNext = height < (useStatus()?.height ?? 0)
  return (
    <>
      <Title name={`Block ${whole(height)}`} within={BLOCKS}>
        <Id full>{hashHeader(header)}</Id>
      </Title>
      <CheckResult check={check}>
        {seal.length} members signed this header. Open a transaction to check its path to the Merkle root.
      </CheckResult>
      <div className="columns level">
        {committee && <SealCard seal={seal} committee={committee} />}
        <Card title="Header">
          <Facts
            facts={{
              'Window end': <Moment timeMs={header.throughUs / 1000} />,
              Epoch: header.epoch,
              'Merkle root': <Id>{header.root}</Id>,
              Previous: <Id href={to.block(height - 1)}>{header.previous}</Id>,
              Next: hasNext && <BlockLink height={height + 1} />,
            }}
          />
        </Card>
      </div>
      {header.nextMembers && <Members title="The members from the next block on" members={header.nextMembers} />}
      <Card title="Transactions" aside={`${counted(header.size, 'transaction')}, as this node lists them`}>
        <Transactions rows={transactions.rows} omit="Block" empty="There are no more." />
        <Pager next={transactions.next} previous={transactions.previous} label="Later" />
      </Card>
    </>
  )
}

function GenesisBlock() {
  const { genesis, genesisHash } = useNetwork()
  return (
    <>
      <Title name="Genesis" within={BLOCKS}>
        <Id full>{genesisHash}</Id>
      </Title>
      <div className="columns">
        <Members title="Founding members" members={genesis.members} />
        <Card title="Network">
          <Facts
            facts={{
              Name: <Text>{genesis.name}</Text>,
              Founded: <Moment timeMs={genesis.timeMs} />,
              Window: duration(genesis.timing.windowMs),
              'State hash': <Id>{genesis.state}</Id>,
            }}
          />
        </Card>
      </div>
    </>
  )
}

export function BlockPage({ height }: { height: string }) {
  const enabled = /^[1-9]\d{0,14}$/.test(height)
  const read = useRead(
    'block',
    { height, from: useParameter('from') },
    { enabled, everyMs: (answer) => !answer && 1000 },
  )
  const head = useStatus()?.height ?? 0
  if (height === '0') return <GenesisBlock />
  if (!enabled) return <Missing title="That is not a height">A block’s height is a whole number.</Missing>
  return (
    <Loaded read={read}>
      {(detail) =>
        detail ? (
          <Block height={Number(height)} detail={detail} />
        ) : (
          <Missing title={`This node has no block ${whole(Number(height))}`}>
            {Number(height) <= head
              ? 'It has been pruned here, or was found damaged. Another node may hold it.'
              : `Its last block is ${whole(head)}.`}
          </Missing>
        )
      }
    </Loaded>
  )
}
