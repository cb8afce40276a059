import {
  DEFAULT_TIMING,
  keyPairFromSeed,
  hashHex,
  toBytes,
  verifyEd25519,
  type KeyPair,
  type Verify,
} from '@psephos/core'
import { decodeFrame } from '@psephos/protocol'
import { ROWS, type Step } from '../workload/program.js'
import { Keys } from '../world/keys.js'
import { Consortium } from './consortium.js'
import { demandCommits } from './verdict.js'

const MEMBERS = 6
/** One call in so many has a part in a second shard. */
const SPANNING = 10
/** An idle period, so that all that is done once in one is counted once. As long again comes first, and is not counted. */
const MEASURED_MS = DEFAULT_TIMING.idleMs

/** In shards. Fewer are run several times, as one collection of garbage would sway their figure. */
const LEAST_SAMPLE = 4

/** For each shard. Unless they are spread over all the others, its spanning calls go to the next shard. */
export const LOADS = {
  lone: { calls: 1, everyMs: 10, isSpread: true },
  full: { calls: 1280, everyMs: 1000, isSpread: false },
  spread: { calls: 1280, everyMs: 1000, isSpread: true },
  thin: { calls: 100, everyMs: 100, isSpread: false },
}

/** What the average replica does, for each call that its shard is home of. */
export type Work = Record<'messages' | 'signatures' | 'checks' | 'cpuUs', number>

export type ShardGrowth = { shards: number } & Record<keyof typeof LOADS, Work>

/** Ed25519, as a node has it. */
class RealKeys extends Keys {
  signatures = 0

  override readonly verify: Verify = (...signed) => (this.checks++, verifyEd25519(...signed))

  override create(name: string): KeyPair {
    const pair = keyPairFromSeed(toBytes(hashHex(name), 'hex'))
    return { publicKey: pair.publicKey, sign: (bytes) => (this.signatures++, pair.sign(bytes)) }
  }
}

export function measureShards(shards: number): ShardGrowth {
  const measured = Object.entries(LOADS).map(([name, load]) => {
    const runs = Array.from({ length: Math.ceil(LEAST_SAMPLE / shards) }, () => workUnder(load, shards))
    return [name, { ...runs[0], cpuUs: runs.reduce((sum, { cpuUs }) => sum + cpuUs, 0) / runs.length }]
  })
  return { shards, ...Object.fromEntries(measured) }
}

/** With no faults, and every shard linked to every other. Each part of a call updates two fresh rows. */
export function workUnder({ calls, everyMs, isSpread }: (typeof LOADS)['lone'], count: number): Work {
  const keys = new RealKeys()
  const committees = Array.from({ length: count }, () => ({ members: MEMBERS }))
  const consortium = new Consortium({ seed: 1, timing: DEFAULT_TIMING, committees, keys })
  const { shards, first, world } = consortium
  const nodes = shards.flatMap((shard) => shard.nodes)
  consortium.start(['alice'])
  consortium.linkBack()
  first.run(DEFAULT_TIMING.idleMs)
  consortium.awaitLinks()
  // The checkers then leave them alone, and their time is not counted.
  for (const shard of shards) for (const node of shard.nodes) shard.distrust(Object.assign(node, { isByzantine: true }))

  const application = consortium.applications[0]!
  const made: Parameters<typeof demandCommits>[1][number][] = []
  const options = { timeoutMs: 5000 }
  let [row, serial] = [0, 0]
  const steps = (): Step[] => [row++, row++].map((one) => ['mix', ROWS + one, 1])
  function load(): void {
    for (let ms = 0; ms < MEASURED_MS; ms += everyMs) {
      for (const last = serial + calls; serial < last; serial++) {
        shards.forEach((shard, at) => {
          if (count === 1 || (serial + at) % SPANNING > 0)
            return made.push(application.in(shard).transact(steps(), options))
          const guest = shards[(at + (isSpread ? world.random.between(1, count - 1) : 1)) % count]!
          const parts = [shard, guest].map((one) => ({ shard: one, steps: steps() }))
          made.push(application.transact(parts, options))
        })
      }
      first.run(everyMs)
    }
  }
  load()

  const work: Work = { messages: 0, signatures: 0, checks: 0, cpuUs: 0 }
  const frames = new Map<string, number>()
  const sent: [frame: string, replicas: number][] = []
  for (const { eavesdroppers } of shards)
    eavesdroppers.push((frame, from, to) => sent.push([frame, Number(Boolean(from.key)) + Number(Boolean(to.key))]))
  const replicas = new Set(nodes.map(({ host }) => host.process))
  world.timeline.perform = (action, owner) => {
    if (!replicas.has(owner)) return action()
    const { signatures, checks } = keys
    const before = process.cpuUsage()
    action()
    const { user, system } = process.cpuUsage(before)
    work.cpuUs += user + system
    work.signatures += keys.signatures - signatures
    work.checks += keys.checks - checks
  }
  load()
  for (const [frame, ends] of sent) {
    if (!frames.has(frame)) frames.set(frame, decodeFrame(frame).length)
    work.messages += ends * frames.get(frame)!
  }
  const share = (nodes.length * calls * MEASURED_MS) / everyMs
  const each = Object.fromEntries(Object.entries(work).map(([name, total]) => [name, total / share])) as Work
  demandCommits(first, made)
  return each
}
