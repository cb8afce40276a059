import type { Genesis } from '@psephos/core'
import type { Link } from '../host.js'
import type { Message, MessageOf } from '../wire/messages.js'
import type { Parts } from './wiring.js'

/** Hands each message to the part that it is for. */
export function route(parts: Parts, genesis: Genesis, link: Link, message: Message): void {
  switch (message.type) {
    case 'hello':
      return welcome(parts, genesis, link, message)
    case 'attempt':
      return parts.admitter.admit(link, message.attempt, 'driver')
    case 'piece':
      return parts.heldBodies.addPiece(link, message)
    case 'seekBody':
      return parts.heldBodies.seek(link, message)
    case 'stamp': {
      const attempt = parts.heldBodies.attemptOf(link, message)
      return attempt && parts.admitter.admit(link, attempt, 'driver')
    }
    case 'decided':
      return parts.decisions.learn(link.remoteKey, message.certificate)
    case 'finish':
      if (isOfOtherShard(parts, link)) return parts.shardRequests.finish(link, message.attempt)
      return parts.admitter.finish(link, message.attempt, message.contents)
    case 'log':
      return parts.decisionLog.log(link, message)
    case 'invoke':
      return parts.decisionLog.invoke(link, message)
    case 'equivocated':
      return parts.equivocations.accuse(message.proof)
    case 'shards':
      return parts.shards.hear(link, message)
    case 'vote':
      if (!parts.peers.isMember(link) && !isOfOtherShard(parts, link)) return
      return parts.recovery.finisherOf(message.vote.statement.attempt)?.addVote(message.vote)
    case 'ended':
      if (!isOfOtherShard(parts, link)) return
      return parts.recovery.finisherOf(message.ended.statement.attempt)?.addEnded(message.ended)
    case 'ask':
      return parts.reader.ask(link, message)
    case 'sync':
      return parts.downloads.pace(link, message.type, () => parts.catchUp.serve(link, message))
    case 'askState':
      return parts.downloads.pace(link, message.type, () => parts.snapshots.serve(link, message))
  }
  if (!parts.peers.isMember(link)) return
  switch (message.type) {
    case 'greetMe':
      return parts.closer.introduce(link)
    case 'greet':
      return parts.readiness.greeted(link, message)
    case 'heartbeat':
      if (link.remoteKey !== parts.peers.key) parts.time.hear(link.remoteKey!, message)
      parts.participation.hear(link.remoteKey!, message)
      return parts.closer.hear(link.remoteKey!, message.report)
    case 'logged':
      return parts.recovery.finisherOf(message.logged.entry.statement.attempt)?.addEntry(message.logged)
    case 'prepared':
      return parts.recovery.finisherOf(message.prepare.statement.attempt)?.addPrepare(message)
    case 'promise':
      return parts.conditionalVotes.hear(link.remoteKey!, message.attempt, message.digest)
    case 'elect':
      return parts.decisionLog.elect(link, message)
    case 'propose':
      return parts.decisionLog.propose(link, message)
    case 'fetch':
      return parts.decisions.serveEffects(link, message.attempt)
    case 'effects':
      return parts.decisions.receiveEffects(message)
    case 'fetchBody':
      return parts.heldBodies.serve(link, message.body)
    case 'body':
      return parts.heldBodies.receive(message.body)
    case 'fetchList':
      return parts.closer.serveList(link, message.windowUs)
    case 'list':
      return parts.reports.addList(link.remoteKey!, message.attempts)
    case 'seal':
      return parts.sealer.addSignature(message.signature)
    case 'stateHash':
      return parts.stateHashes.hear(link.remoteKey!, message)
    case 'blocks':
      return parts.catchUp.receive(link, message)
    case 'pruned':
      return parts.catchUp.hearPruned(link, message.height)
  }
}

function isOfOtherShard({ peers }: Parts, link: Link): boolean {
  return !peers.isMember(link) && peers.seatOf(link.remoteKey) !== undefined
}

function welcome(parts: Parts, genesis: Genesis, link: Link, { network, epoch, challenge }: MessageOf<'hello'>): void {
  if (network !== parts.verifier.network) {
    return parts.peers.refuse(link, '', 'malformed', 'this node belongs to another network')
  }
  const timeUs = parts.time.nowUs()
  parts.peers.send(link, {
    type: 'welcome',
    time: timeUs === undefined ? null : parts.peers.sign({ type: 'time', challenge, timeUs }),
    genesis: epoch === null ? genesis : null,
    changes: parts.archive.epochs.changes.slice(epoch ?? 0),
  })
}
