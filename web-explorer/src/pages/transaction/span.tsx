/** What a page shows of a spanning transaction's other shards. */
import type { Hex, Intent, Part } from '@psephos/core'
import { to } from '../../node/links.js'
import { useShards } from '../../node/shards.js'
import { useNetwork } from '../../trust/network.js'
import type { Signatures } from '../../trust/span.js'
import { Votes } from '../../votes/ballot.js'
import { Quorum } from '../../votes/quorum.js'
import { Card } from '../../widgets/page.js'
import { Table, type Column } from '../../widgets/table.js'
import { Id, Text } from '../../widgets/text.js'
import { Calls } from './calls.js'

interface Row {
  shard: Hex
  isHome: boolean
  /** Absent if the node did not keep the calls. */
  part: Part | undefined
  isProven: boolean
}

function describe({ part, isProven }: Row): string {
  if (isProven) return 'Shown by this proof'
  if (!part) return 'Not kept'
  if (part.type === 'own') return part.isDisclosed ? 'Disclosed to the other shards' : 'Hidden from the other shards'
  return part.type === 'shown' ? 'Disclosed' : 'Hidden: only its hash is known here'
}

interface Parts {
  intent: Intent | undefined
  /** The shards whose parts a proof file shows by themselves. */
  proven?: readonly Hex[]
}

/** @param span Genesis hashes, home first. */
export function Span({ id, span, intent, proven = [] }: Parts & { id: Hex; span: readonly Hex[] }) {
  const { genesisHash } = useNetwork()
  const { nameOf, explorers } = useShards()
  function link({ shard }: Row) {
    if (shard === genesisHash) return <span className="muted">This shard</span>
    const url = explorers.get(nameOf(shard))
    return url && <a href={url + to.transaction(id)}>Open in {nameOf(shard)}</a>
  }
  const columns: Column<Row>[] = [
    {
      name: 'Shard',
      cell: ({ shard, isHome }) => (
        <>
          <Text>{nameOf(shard)}</Text> {isHome && <span className="tag">home</span>}
        </>
      ),
      look: 'lead',
    },
    { name: 'Genesis', cell: ({ shard }) => <Id>{shard}</Id> },
    { name: 'Its part', cell: describe },
    { name: 'Where', cell: link },
  ]
  const rows = span.map((shard, at) => ({
    shard,
    isHome: at === 0,
    part: intent?.parts?.[at],
    isProven: proven.includes(shard),
  }))
  return (
    <Card title="Shards" aside="It commits in all of them, or in none">
      <Table rows={rows} columns={columns} stacked />
    </Card>
  )
}

export function DisclosedCalls({ intent, proven = [] }: Parts) {
  const { nameOf } = useShards()
  return intent?.parts?.map(
    (part) =>
      part.type === 'shown' &&
      !proven.includes(part.shard) && (
        <Calls key={part.shard} calls={part.calls} shard={nameOf(part.shard)} isForeign />
      ),
  )
}

function Word({ word, name }: { word: Exclude<Signatures, { type: 'votes' }>; name: string }) {
  const { type, committee, signers, isCommitted } = word
  const { members, quorums } = committee
  const decision = isCommitted ? 'commit' : 'abort'
  return (
    <Card
      title={`Acknowledgements in ${name}`}
      aside={
        type === 'logged'
          ? `${signers.length} of ${quorums.n} members logged the ${decision}`
          : `${signers.length} of ${quorums.n} members say that it sealed ${isCommitted ? 'with' : 'without'} it`
      }
    >
      <Quorum
        seats={members.map(({ name, key }) =>
          signers.includes(key) ? { name, mark: 'approved', label: 'Signed' } : { name, mark: 'absent' },
        )}
        thresholds={[{ name: 'Decision', count: type === 'logged' ? quorums.live : quorums.oneCorrect }]}
      />
    </Card>
  )
}

/** Home holds its guests' votes, and a guest only home's decision. */
export function OtherVotes({ others = [] }: { others: readonly Signatures[] | undefined }) {
  const { nameOf } = useShards()
  return others.map((signed) =>
    signed.type === 'votes' ? (
      <Votes key={signed.shard} ballot={signed.ballot} shard={nameOf(signed.shard)} isForeign />
    ) : (
      <Word key={signed.shard} word={signed} name={nameOf(signed.shard)} />
    ),
  )
}
