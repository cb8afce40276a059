import { callCodec, encode, type Committee } from '@psephos/core'
import { FEED, HISTORY, SEAL, SIMULATE, SNAPSHOT, STATUS, type Topic } from '@psephos/protocol'
import type { Node } from '../actors/node.js'
import { ABORT, Plotter } from '../actors/plotter.js'
import { Rogue, type Mischief } from '../actors/rogue.js'
import type { Treachery } from '../actors/traitor.js'
import type { Cluster, ClusterOptions } from '../cluster.js'
import { someCommittee } from '../inspect.js'
import { callOf, HONEST_ROW, ROWS } from '../workload/program.js'
import { makeUpAttempts } from './made-up.js'
import { lieAboutTime, useRetiredKeys } from './relays.js'

const STALLED_ROW = `${ROWS}stalled`

export interface Strategy {
  options?: Partial<ClusterOptions>
  /** What is wrong with one member. A scripted one is correct, but for what the strategy has it send. */
  member?: Treachery | 'down' | 'scripted'
  /** How often it moves, if not once in each window. */
  everyMs?: number
  /** The honest writes are an officer's, and read this row, which no other caller could be sure to get past. */
  officerReads?: string
  /** Gives its move. */
  prepare(cluster: Cluster, faulty: Node): () => void
}

export const STRATEGIES: Record<string, Strategy> = {
  'abandons attempts': { prepare: plotting(abandon) },
  'logs two decisions, with a member down': { member: 'down', prepare: plotting(logTwoDecisions) },
  'logs two decisions, with a bad leader': { member: 'bad-leader', prepare: plotting(logTwoDecisions) },
  'abandons attempts, with false reports': { member: 'false-reports', prepare: plotting(abandon) },
  'stalls at the close, with a silent member': {
    member: 'silent',
    everyMs: 500,
    prepare: repeating('at-the-close', 'stall-late'),
  },
  'undermines chains, with wrong digests': { member: 'wrong-digest', everyMs: 500, prepare: repeating('undermine') },
  'reads ahead': { everyMs: 200, prepare: plotting(readAhead) },
  'stalls a row that an officer reads': { everyMs: 125, officerReads: STALLED_ROW, prepare: plotting(stallRow) },
  'makes up attempts': {
    member: 'scripted',
    everyMs: 10,
    options: { capacity: { unsealedAttempts: 16 } },
    prepare: makeUpAttempts,
  },
  'a relay lies about the time': { everyMs: 1000, prepare: lieAboutTime },
  'a relay uses retired keys': { everyMs: 1000, prepare: useRetiredKeys },
}

type Move = (cluster: Cluster, plotter: Plotter, committee: Committee, turn: number) => void

function plotting(move: Move): Strategy['prepare'] {
  return (cluster) => {
    const plotter = Plotter.join(cluster)
    let turn = 0
    return () => move(cluster, plotter, someCommittee(cluster)!, turn++)
  }
}

function repeating(...mischiefs: Mischief[]): Strategy['prepare'] {
  return (cluster) => {
    const rogue = new Rogue(cluster)
    return () => rogue.act(cluster.random.pick(mischiefs))
  }
}

/** It shows an attempt to just enough replicas that the window cannot be sealed until someone finishes it. */
function abandon({ random, nowUs }: Cluster, plotter: Plotter, committee: Committee, turn: number): void {
  const links = random.sample(plotter.links, committee.quorums.oneCorrect)
  plotter.attempt(plotter.intend([['put', ROWS + turn, 1]]), committee, nowUs, links)
}

/** Under a quorum rule, the same votes justify both. */
function logTwoDecisions(cluster: Cluster, plotter: Plotter, committee: Committee, turn: number): void {
  const anyone = { threshold: 1, parts: committee.members.map(({ name }) => [name, 1] as const) }
  const intent = plotter.intend([
    ['put', ROWS + turn, 1],
    ['rule', anyone],
  ])
  const plot = plotter.attempt(intent, committee, cluster.nowUs, plotter.links)
  cluster.timeline.after(80, () => {
    const links = cluster.random.sample(plotter.links)
    plotter.log(plot, ABORT, links.splice(0, links.length >> 1))
    plotter.log(plot, plotter.commitOf(plot), links)
  })
}

/** It keeps an undecided write to the row in the way at all times. One under a rule holds every reader. */
function stallRow({ nowUs }: Cluster, plotter: Plotter, committee: Committee): void {
  const steps = [
    ['mix', STALLED_ROW, 1],
    ['rule', { threshold: 1, parts: [['m1', 1]] }],
  ] as const
  for (const agoUs of [0, 300_000]) plotter.attempt(plotter.intend(steps), committee, nowUs - agoUs, plotter.links)
}

/** An attempt and a simulation as far ahead as is allowed, and each other kind of read in turn, all of the honest row. */
function readAhead({ nowUs, genesis, chain, id }: Cluster, plotter: Plotter, committee: Committee, turn: number): void {
  const timeUs = nowUs + (genesis.timing.aheadMs - 2) * 1000
  const call = callOf([['get', HONEST_ROW]])
  const range = { from: { height: chain.headers.length, index: 0 }, until: chain.headers.length }
  const asking = <Q>({ name, question }: Topic<Q, unknown>, asked: Q) => [name, encode(question, asked)] as const
  const others = [
    ['query', encode(callCodec, call)] as const,
    asking(SNAPSHOT, { height: range.until, call }),
    asking(HISTORY, { ...range, stateKey: HONEST_ROW }),
    asking(FEED, { ...range, kind: 'changes', contract: 'sim', name: 'rows' }),
    asking(STATUS, { type: 'id', id }),
    asking(SEAL, { throughUs: 0 }),
  ]
  plotter.attempt(plotter.intend([['get', HONEST_ROW]]), committee, timeUs, plotter.links)
  // Each kind has some seconds on end, as one read in six could starve nobody.
  for (const [topic, body] of [asking(SIMULATE, [call]), others[Math.floor(turn / 25) % others.length]!]) {
    plotter.ask(topic, body, committee, timeUs + 1)
  }
}
