import type { Absence } from '@psephos/node/explorer-api'
import { useReader } from '../../node/reader.js'
import { useStatus } from '../../trust/network.js'
import { Missing } from '../../widgets/page.js'
import { Id, whole } from '../../widgets/text.js'
import { utc } from '../../widgets/time.js'

const PEERS = {
  asking: 'This node is asking its peers.',
  unanswered: 'Too few of its peers answered, so one of them may know more.',
  nothing: 'Its peers have no commit or rejection to show either.',
  committed: 'A peer has proved that it committed. This node is behind, and will show it once it has caught up.',
}

export function Absent({ id, absence }: { id: string; absence: Absence }) {
  const status = useStatus()
  const { seesAll } = useReader()
  if (absence.absence !== 'unknown') {
    const isPruned = absence.absence === 'pruned'
    return (
      <Missing title={isPruned ? 'That transaction has been pruned' : 'That transaction’s block is damaged here'}>
        It is in block {whole(absence.height)}, which this node {isPruned ? 'no longer keeps' : 'cannot read'}. Another
        node may have it, and a proof taken earlier still verifies.
      </Missing>
    )
  }
  return (
    <Missing
      title={seesAll ? 'This node has no record of that transaction' : 'This node has no such transaction of yours'}
    >
      <p>
        <Id full>{id}</Id>
      </p>
      <p>
        {seesAll
          ? `It is in no block${status ? ` through ${utc(status.sealedUs / 1000)}` : ''}.`
          : 'You see only your own, in the blocks that this node keeps.'}{' '}
        {PEERS[absence.peers]} This page follows it.
      </p>
    </Missing>
  )
}
