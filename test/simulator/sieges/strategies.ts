import type { Committee } from '@psephos/core'
import type { Node } from '../actors/node.js'
import { ABORT, Plotter } from '../actors/plotter.js'
import { Rogue, type Mischief } from '../actors/rogue.js'
import type { Treachery } from '../actors/traitor.js'
import type { Cluster, ClusterOptions } from '../cluster.js'
import { someCommittee } from '../inspect.js'
import { ROWS } from '../workload/program.js'

/** The row that the honest user keeps writing. */
export const HONEST_ROW = `${ROWS}honest`

export interface Strategy {
  options?: Partial<ClusterOptions>
  /** What is wrong with one member. A scripted one is correct, but for what the strategy has it send. */
  member?: Treachery | 'down' | 'scripted'
  /** How often it moves, if not once in each window. */
  everyMs?: number
  /** Gives its move. */
  prepare(cluster: Cluster, faulty: Node): () => void
}

export const STRATEGIES: Record<string, Strategy> = {
  'abandons attempts': { prepare: plotting(abandon) },
  'logs two decisions, with a member down': { member: 'down', prepare: plotting(logTwoDecisions) },
  'logs two decisions, with a bad leader': { member: 'bad-leader', prepare: plotting(logTwoDecisions) },
  'abandons attempts, with false reports': { member: 'false-reports', prepare: plotting(abandon) },
  'undermines chains, with wrong digests': { member: 'wrong-digest', everyMs: 500, prepare: repeating('undermine') },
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
