import type { LinkedShard } from '@psephos/node/explorer-api'
import { useReader } from '../node/reader.js'
import { useShards } from '../node/shards.js'
import { useNetwork, useStatus } from '../trust/network.js'
import { Card, Facts, Title } from '../widgets/page.js'
import { Table, type Column } from '../widgets/table.js'
import { counted, Id, Text } from '../widgets/text.js'

function healthOf({ isLinked, isHeard, waiting = 0 }: LinkedShard, isObserver: boolean): [tone: string, text: string] {
  if (waiting > 0) return ['bad', `This shard waits for it to decide ${counted(waiting, 'attempt')}`]
  if (!isLinked || isObserver) return ['plain', 'Not followed']
  return isHeard ? ['good', 'Sealing'] : ['warn', 'Not heard sealing']
}

function ShardHealth({ shard }: { shard: LinkedShard }) {
  const [tone, text] = healthOf(shard, useStatus()?.member === undefined)
  return (
    <span className="marked">
      <span className={`dot ${tone}`} />
      {text}
    </span>
  )
}

export function ShardsPage() {
  const { genesisHash } = useNetwork()
  const { seesAll } = useReader()
  const { own, explorers } = useShards()
  const shards = useStatus()?.shards ?? []
  const columns: Column<LinkedShard>[] = [
    {
      name: 'Shard',
      cell: ({ name }) =>
        explorers.has(name) ? <a href={`${explorers.get(name)}/shards`}>{name}</a> : <Text>{name}</Text>,
      look: 'lead',
    },
    { name: 'Genesis', cell: (shard) => <Id>{shard.genesisHash}</Id> },
    { name: 'Link', cell: ({ isLinked }) => (isLinked ? 'Linked' : 'Unlinked') },
    { name: 'As home', cell: ({ isLinked, mayBeHome }) => (isLinked && mayBeHome ? 'Allowed' : 'Not allowed') },
  ]
  if (seesAll) {
    columns.push(
      { name: 'In reach', cell: ({ connected, members }) => `${connected} of ${counted(members!, 'member')}` },
      { name: 'Health', cell: (shard) => <ShardHealth shard={shard} /> },
    )
  }
  return (
    <>
      <Title name="Shards">
        One transaction can commit in several linked shards, or in none of them. Its home decides which.
      </Title>
      <Card title="This shard">
        <Facts facts={{ Name: <Text>{own}</Text>, Genesis: <Id full>{genesisHash}</Id> }} />
      </Card>
      <Card title="Its links">
        <Table rows={shards} columns={columns} empty="It is linked to no other shard." stacked />
      </Card>
    </>
  )
}
