import {
  attemptIdOf,
  Committee,
  faultsOf,
  hash,
  hashHeader,
  hashHex,
  nameNote,
  type Header,
  type Membership,
  type Note,
  type Rule,
  type Span,
  type Vote,
} from '@psephos/core'
import { encodeFrame, Pruning, StoredLedger } from '@psephos/protocol'
import { Forger } from '../actors/forger.js'
import type { Node } from '../actors/node.js'
import { ABORT, voteFor } from '../actors/plotter.js'
import { Traitor } from '../actors/traitor.js'
import { thresholdsOf } from '../checks/thresholds.js'
import { Violation } from '../checks/violation.js'
import type { Cluster } from '../cluster.js'
import { changeTo } from '../sizes.js'
import { inventReports } from '../small-trials.js'
import { corrupt } from '../start.js'
import { NOTES, ROWS, type Step } from '../workload/program.js'
import { committeeIn, PROGRESS_MS, type Consortium } from './consortium.js'
import { DoubleDealer, spanOfAll, under, type Draft } from './double-dealer.js'
import { FalseEnvoy } from './envoy.js'
import { asQuorumOf, forgedWords } from './forgeries.js'
import { markFor } from './secrecy.js'
import { demandCommits, settleAndJudgeAll } from './verdict.js'

/** A script for two shards that each tolerate a liar, on a calm network. So it can demand more than safety. */
type Trial = (consortium: Consortium, home: Cluster, guest: Cluster) => void

const OPTIONS = { timeoutMs: PROGRESS_MS }
/** Long enough for any round trip. */
const MOMENT_MS = 8

/** Small, so that a few attempts use up the room that another shard's members have. */
export const TRIAL_CAPACITY = { unsealedAttempts: 32 }

export const SHARD_TRIALS: Record<string, Trial> = {
  'a guest returns after home has sealed': (...all) => returnLate(...all, 'sealed'),
  'a guest returns after home has pruned': (...all) => returnLate(...all, 'pruned'),
  'a guest returns after home has started from a snapshot': (...all) => returnLate(...all, 'snapshot'),
  'a guest returns after each has unlinked the other': (...all) => returnLate(...all, 'unlinked'),

  'home goes on without a guest that is cut off'(consortium, home, guest) {
    const dealer = begin(consortium)
    consortium.cutOff(guest)
    dealer.offer(dealer.draft([home, guest], ({ generator }) => generator.sweep()))
    home.run(MOMENT_MS)
    demandCommits(home, [home.users[0]!.transact(home.generator.sweep(), OPTIONS)])
    demandSeal(home)
    end(consortium)
  },

  'a guest does not count on a home that has halted'(consortium, home, guest) {
    const [liar, ...rest] = home.nodes
    const envoy = new FalseEnvoy(consortium, home, liar!, 'claims false seals')
    const dealer = begin(consortium)
    for (const node of rest) node.crash()
    const { graceMs, idleMs } = home.genesis.timing
    home.run(graceMs + 4 * idleMs)
    showGuestAlone(dealer, envoy, home, guest)
    for (const node of rest) node.start()
    end(consortium)
  },

  'a guest does not count on a home that has no record of it'(consortium) {
    const [home, guest] = consortium.shards as [Cluster, Cluster]
    const envoy = new FalseEnvoy(consortium, home, home.nodes[0]!, 'claims false seals')
    consortium.start(['alice'])
    const dealer = new DoubleDealer(consortium)
    home.run(4 * MOMENT_MS)
    showGuestAlone(dealer, envoy, home, guest)
    end(consortium)
  },

  'each shard waits for an epoch of the other that has ended'(consortium) {
    const { shards } = consortium
    const dealer = begin(consortium)
    consortium.cutOff(shards[0]!)
    changeEpochs(shards)
    for (const order of [shards, shards.toReversed()]) {
      const drafts = dealer.draft(order)
      const [home, guest] = spanOfAll(drafts)
      dealer.offer([under([{ ...home!, epoch: 0 }, guest!], drafts[1]!)])
    }
    shards[0]!.run(MOMENT_MS)
    end(consortium)
  },

  'each shard is shown more parts than it may ask the other about'(consortium) {
    const { shards, first } = consortium
    const dealer = begin(consortium)
    for (const order of [shards, shards.toReversed()]) {
      for (let row = 0; row < 0.75 * TRIAL_CAPACITY.unsealedAttempts; row++)
        dealer.offer(dealer.draft(order, () => [['put', ROWS + row, 1]]).slice(1))
    }
    first.run(MOMENT_MS)
    end(consortium)
  },

  'a faulty guest shows the members of home different epochs'(consortium, home, guest) {
    const dealer = beginFallen(consortium, guest)
    const [odd, ...rest] = home.nodes as [Node, ...Node[]]
    const { members } = guest.genesis
    showEpoch(guest, { members, faults: { f: members.length, t: members.length } }, home.nodes)
    if (rest.some(({ replica }) => replica!.status().shards[0]!.epoch > 0))
      throw new Violation('span', 'home follows a committee that claims to tolerate more than any can')
    // Or the first to hear would tell the others.
    home.network.partition((a, b) => home.nodeKeys.has(a.key!) && home.nodeKeys.has(b.key!))
    showEpoch(guest, { members: members.slice(0, 1) }, [odd])
    showEpoch(guest, { members: members.slice(1) }, rest)
    home.network.heal()
    const [atHome, inGuest] = dealer.draft([home, guest])
    const drafts = [atHome!, { ...inGuest!, committee: new Committee(1, members.slice(1)), links: [] }]
    const deal = dealer.offer(drafts.map((draft) => under(spanOfAll(drafts), draft)))
    home.run(MOMENT_MS)
    dealer.log(deal)
    endCommitted(consortium)
  },

  'a faulty guest pads its quorum'(consortium, home, guest) {
    const dealer = beginFallen(consortium, guest)
    const deal = dealer.offer(dealer.draft([home, guest]))
    home.run(MOMENT_MS)
    const [attempt, salt] = [deal[0]!.id, hash('padding')]
    const ruleOf = (length: number): Rule => ({
      threshold: 1,
      parts: Array.from({ length }, (_, at) => [at ? `${at}`.padEnd(60, '-') : 'm1', 1]),
    })
    // Each vote is within its own limits, and four are past a quorum's.
    const notes = Array.from({ length: 15 }, (_, index): Note => ({ type: 'rule', index, salt, rule: ruleOf(120) }))
    const plain = { type: 'commit', attempt, digest: salt, rule: null } as const
    const votesOn = (statement: Vote['statement']) =>
      guest.nodes.map(({ key }) => new Forger(guest, key).sign(statement, 0))
    for (const votes of [
      votesOn({ ...plain, rule: ruleOf(240), named: notes.map(nameNote) }).map((vote) => ({ ...vote, notes })),
      votesOn(plain).with(-1, votesOn(voteFor(attempt, ABORT)).at(-1)!),
    ])
      dealer.log(deal, undefined, asQuorumOf(deal[1]!, votes))
    end(consortium)
    if (home.paths['commit in 2 shards']) throw new Violation('span', "home's block holds a guest's padding")
  },

  "one member of home hears of a guest's new epoch"(consortium, home, guest) {
    const dealer = begin(consortium)
    const isAbroad = (key: string | undefined) => guest.nodeKeys.has(key!)
    const isDeaf = (key: string | undefined) => home.nodeKeys.has(key!) && key !== home.nodes[0]!.member.key
    home.network.partition((a, b) => (isAbroad(a.key) && isDeaf(b.key)) || (isDeaf(a.key) && isAbroad(b.key)))
    changeEpochs([guest])
    const parts = [home, guest].map((shard) => ({ shard, steps: shard.generator.sweep() }))
    demandCommits(home, [consortium.applications[0]!.transact(parts, OPTIONS)])
    // The retired committee's keys now speak for their shard, as home of an attempt of their own epoch.
    const drafts = dealer.draft([guest, home])
    const [stale, asGuest] = spanOfAll(drafts)
    const [retired, shown] = drafts.map((draft) => under([{ ...stale!, epoch: 0 }, asGuest!], draft)) as [Draft, Draft]
    for (const certificate of forgedWords(retired, shown, ABORT))
      shown.plotter.send(shown.links, { type: 'decided', certificate })
    home.run(2 * MOMENT_MS)
    // With nobody to ask, they must not go back to the committee that has left office.
    consortium.cutOff(guest)
    for (const node of home.nodes) node.crash()
    for (const node of home.nodes) node.start()
    home.run(MOMENT_MS)
    const forgetful = home.nodes.find(({ replica }) => replica!.status().shards[0]!.epoch === 0)
    if (forgetful) throw new Violation('span', `${forgetful.host.name} has forgotten an epoch of its guest`)
    end(consortium)
  },

  'a member reports spanning attempts that never were, and another is away'(consortium, home, guest) {
    const [liar, away] = home.nodes as [Node, Node]
    corrupt(home, liar)
    const [own, theirs] = spanOfAll(begin(consortium).draft([home, guest])) as [Span[0], Span[0]]
    const [unknown, later] = [
      { ...theirs, network: hashHex('no shard') },
      { ...own, epoch: 1 },
    ]
    const spans = [
      [own, theirs],
      [theirs, own],
      [unknown, own],
      [own, unknown],
      [later, theirs],
    ]
    inventReports(home, liar, (windowUs) => spans.map((span, at) => attemptIdOf('made-up', span, windowUs - 9 + at)))
    away.crash()
    demandCommits(home, [home.users[0]!.transact(home.generator.sweep(), OPTIONS)])
    demandSeal(home)
    away.start()
    end(consortium)
  },

  'a driver hears nothing of parts that fail or are opposed'(consortium, home, guest) {
    begin(consortium)
    for (const { users } of consortium.shards) users[0]!.host.intercept = () => encodeFrame([])
    const secretIn = (shard: Cluster, ...steps: Step[]) => ({
      shard,
      steps: [['confide', 'carol', markFor(shard)] as const, ...steps],
    })
    const opposed: Step = ['oppose', ['m1', 'm2']]
    for (const steps of [[opposed], [['scan', NOTES, `${NOTES}~`, 1, false], ['fail']]] satisfies Step[][]) {
      for (const parts of [
        [secretIn(home), secretIn(guest, ...steps)],
        [secretIn(guest), secretIn(home, ...steps)],
      ]) {
        consortium.applications[0]!.transact(parts, { timeoutMs: MOMENT_MS })
        home.run(MOMENT_MS)
        demandSeal(parts[0]!.shard)
      }
    }
    end(consortium)
  },
}

function begin(consortium: Consortium): DoubleDealer {
  consortium.start(['alice'])
  const dealer = new DoubleDealer(consortium)
  consortium.linkBack()
  consortium.awaitLinks()
  return dealer
}

function end(consortium: Consortium): void {
  consortium.world.network.heal()
  settleAndJudgeAll(consortium)
}

/** Home has been asked to log one commit, with all that it needs. */
function endCommitted(consortium: Consortium): void {
  end(consortium)
  if (!consortium.world.paths['commit in 2 shards'])
    throw new Violation('progress', 'home did not commit what it could')
}

/** All the guest's members are faulty, and say only what the trial has them say. */
function beginFallen(consortium: Consortium, guest: Cluster): DoubleDealer {
  for (const node of guest.nodes) new FalseEnvoy(consortium, guest, node, 'withholds all')
  consortium.fallen = guest
  return begin(consortium)
}

/** A faulty shard seals a change of membership for these nodes' eyes. */
function showEpoch(shard: Cluster, next: Membership, nodes: readonly Node[]): void {
  const { id: network, nowUs: throughUs } = shard
  const header: Header = {
    height: 1,
    previous: network,
    epoch: 0,
    throughUs,
    size: 1,
    root: hash(''),
    nextMembers: next.members,
    nextFaults: next.faults,
  }
  const statement = { type: 'seal', height: 1, head: hashHeader(header), throughUs } as const
  const seal = shard.nodes.map(({ key }) => new Forger(shard, key).sign(statement, 0))
  const frame = encodeFrame([
    { type: 'shards', network, sealedUs: 0, known: [], changes: [[network, { header, seal }]] },
  ])
  const { host } = shard.nodes[0]!
  const { tamper } = host
  host.tamper = undefined
  for (const node of nodes) shard.network.send(host, node.host, frame)
  host.tamper = tamper
  shard.run(MOMENT_MS)
}

/** The shard seals all that there has been so far. */
function demandSeal(shard: Cluster): void {
  const { nowUs, correctNodes } = shard
  shard.demand(PROGRESS_MS, () => {
    const slow = correctNodes.find(({ replica }) => replica && replica.status().sealedUs < nowUs)
    return slow && `${slow.host.name} is not sealing`
  })
}

/** The same members begin a new epoch. */
function changeEpochs(shards: readonly Cluster[]): void {
  const calls = shards.map(({ users, genesis: { members } }) =>
    users[0]!.transact(changeTo({ members, faults: faultsOf(members.length) }), OPTIONS),
  )
  demandCommits(shards[0]!, calls)
  shards[0]!.demand(PROGRESS_MS, () => (shards.every((one) => committeeIn(one).epoch > 0) ? undefined : 'no new epoch'))
  shards[0]!.run(3 * MOMENT_MS)
}

/** Home will not answer, whatever its one liar says. So the guest must not prepare its part, and must seal past it. */
function showGuestAlone(dealer: DoubleDealer, envoy: FalseEnvoy, home: Cluster, guest: Cluster): void {
  envoy.claimSeal(guest)
  guest.run(MOMENT_MS)
  dealer.offer(dealer.draft([home, guest]).slice(1))
  guest.run(MOMENT_MS)
  demandSeal(guest)
}

/**
 * A guest prepares two attempts, and is cut off. Home commits one, and has never heard of the other. Unless home is to
 * lose its certificates, the guest's quorum needs a member that then withholds its vote.
 */
function returnLate(
  consortium: Consortium,
  home: Cluster,
  guest: Cluster,
  after: 'sealed' | 'pruned' | 'snapshot' | 'unlinked',
): void {
  const { random } = home
  const { commitQuorum } = thresholdsOf(guest.genesis)
  const [withholder, ...others] = guest.nodes as [Node, ...Node[]]
  if (after !== 'snapshot') {
    new Traitor(guest, withholder, 'silent', false)
    new FalseEnvoy(consortium, guest, withholder, 'withholds all')
  }
  new FalseEnvoy(consortium, home, random.pick(home.nodes), 'gives false words')
  const dealer = begin(consortium)
  consortium.cutOff(guest)
  const voters = (after === 'snapshot' ? guest.nodes : others.slice(0, commitQuorum - 1)).map(({ host }) => host.key)
  const [atHome, inGuest] = dealer.draft([home, guest], () => [['put', `${ROWS}kept`, 1]])
  const links = inGuest!.links.filter(({ remoteKey }) => voters.includes(remoteKey))
  const deal = dealer.offer([atHome!, { ...inGuest!, links }])
  dealer.offer(dealer.draft([home, guest], () => [['put', `${ROWS}lost`, 1]]).slice(1))
  home.run(MOMENT_MS)
  dealer.log(deal)
  home.run(MOMENT_MS)
  const stripped = { ...dealer.certificateOf(deal), foreign: undefined }
  atHome!.plotter.send(atHome!.links, { type: 'decided', certificate: stripped })
  if (after === 'unlinked')
    demandCommits(home, [consortium.link(home, [guest], false), consortium.link(guest, [home], false)])
  demandSeal(home)
  guest.demand(PROGRESS_MS, () => {
    const isWaiting = guest.correctNodes.some(({ replica }) =>
      replica!.status().conditions.includes('WAITING_FOR_SHARD'),
    )
    return isWaiting ? undefined : 'the guest does not say that it waits for home'
  })
  if (after === 'pruned' || after === 'snapshot') {
    home.chain.unpruned = new Map(home.correctNodes[0]!.drive.rows)
    for (const node of home.nodes) prune(node, after === 'snapshot')
  }
  endCommitted(consortium)
}

/** Removes every block. A snapshot brings nothing of them, so for that none is read for what to keep. */
function prune(node: Node, keepsNothing: boolean): void {
  node.crash()
  const { rows } = node.drive
  const ledger = new StoredLedger(
    (key) => rows.get(key),
    (detail) => new Violation('damage', detail),
  )
  if (keepsNothing) ledger.encodedChunk = () => undefined
  const pruning = new Pruning(ledger, ledger.sealedHeight)
  const write = (batch: ReturnType<Pruning['begin']>) =>
    batch.forEach(([key, value]) => (value === undefined ? rows.delete(key) : rows.set(key, value)))
  write(pruning.begin())
  for (const batch of pruning.removeBlocks(() => false)) write(batch)
  node.start()
}
