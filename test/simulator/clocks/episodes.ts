import { Violation } from '../checks/violation.js'
import { HOUR_US, type ClockStage, type Episode } from './stage.js'

const WEEK_MS = 7 * 24 * 3600_000

/** Each is for six members. */
export const EPISODES: Record<string, Episode> = {
  'a glitch of most clocks, or all'(stage) {
    const { nodes, check, user } = stage
    const { random } = stage.cluster
    for (const skewUs of [HOUR_US, random.pick([-HOUR_US, 5e6, -5e6, 90_000 * HOUR_US])]) {
      stage.setClocks(nodes.slice(0, skewUs === HOUR_US ? random.between(5, 6) : 4), skewUs)
      user.host.wall.skewUs = random.pick([0, skewUs])
      stage.serve(random.pick([4, 10, 50]))
      check.expectSkewNamed()
      stage.setClocks(nodes, 0)
      stage.serve(2)
      check.expectSkewNamed()
    }
  },

  'four clocks stay ahead, one of them a liar'(stage) {
    stage.lie(HOUR_US)
    stage.setClocks(stage.nodes.slice(1, 4), HOUR_US)
    stage.serve(70)
    stage.check.expectSkewNamed()
  },

  'restarts during a glitch'(stage) {
    const glitched = stage.nodes.slice(0, 4)
    stage.setClocks(glitched, HOUR_US)
    for (const count of [1, 2, 3, 4]) {
      stage.restart(glitched.slice(0, count))
      stage.watch(4)
      stage.serve(2)
    }
    stage.setClocks(glitched, -HOUR_US)
    stage.restart(glitched.slice(0, 1))
    stage.serve(4)
  },

  'every clock steps for good, and later steps back'(stage) {
    const { nodes, check } = stage
    stage.setClocks(nodes.slice(stage.cluster.random.between(0, 1)), HOUR_US)
    stage.serve(58)
    check.allow(0, HOUR_US)
    stage.watch(6)
    check.allow(HOUR_US)
    stage.serve(2)
    stage.setClocks(nodes, 0)
    stage.serve(58)
    check.expectLead(HOUR_US, 20_000)
    check.allow(HOUR_US - 2e6, HOUR_US)
    stage.serve(24)
    check.expectLead(HOUR_US - 1e6, 200_000)
  },

  'a small correction'(stage) {
    const skewUs = stage.cluster.random.pick([900_000, -900_000])
    stage.lie(-skewUs)
    stage.setClocks(stage.nodes, skewUs)
    stage.serve(22)
    stage.check.expectLead(skewUs, 20_000)
  },

  'a week off'(stage) {
    stage.setClocks(stage.nodes.slice(0, 1), stage.cluster.random.pick([HOUR_US, -HOUR_US]))
    stage.user.crash()
    stage.restart(stage.nodes, WEEK_MS)
    stage.user.start()
  },

  'a ledger that is sealed into the future': inTheFuture(0),
  'four members have closed the future, and nothing is sealed there': inTheFuture(2),

  'one machine sleeps'(stage) {
    stage.suspend(stage.nodes.slice(0, 1), 90_000)
    stage.cluster.run(1500)
    stage.serve(4)
    expectVoting(stage, 6)
  },

  'every machine sleeps'(stage) {
    const { nodes, user, check } = stage
    stage.suspend([...nodes, user], HOUR_US / 1000)
    check.allow(-HOUR_US)
    stage.serve(56)
    check.allow(-HOUR_US, 0)
    stage.watch(8)
    check.allow(0)
  },

  'slow heartbeats, with exact clocks'(stage) {
    for (const { host } of stage.nodes) host.lagUs = 1_500_000
    for (let second = 0; second < 12; second++) {
      stage.watch(1)
      stage.check.expectSkewNamed()
    }
    stage.check.expectLead(0, 1000)
    for (const { host } of stage.nodes) host.lagUs = 0
    stage.watch(4)
  },

  'a member that is connected, and does not vote'(stage) {
    const { cluster, user } = stage
    const idle = stage.nodes[0]!.host
    stage.serve(4)
    expectVoting(stage, 6)
    cluster.network.partition((from, to) => from === user.host && to === idle)
    stage.serve(8)
    expectVoting(stage, 5)
    cluster.network.heal()
    stage.serve(4)
    expectVoting(stage, 6)
  },
}

/** These suit three, four or five members. */
export const SMALL_EPISODES: Record<string, Episode> = {
  "one member's time has run ahead"(stage) {
    stage.lie(HOUR_US)
    stage.serve(6)
  },

  'one clock is far off, through restarts'(stage) {
    const wrong = stage.nodes.slice(0, 1)
    for (const skewUs of [HOUR_US, -HOUR_US]) {
      stage.setClocks(wrong, skewUs)
      for (const restarted of [wrong, stage.nodes.slice(0, 2), stage.nodes]) {
        stage.restart(restarted)
        stage.watch(4)
        stage.serve(2)
      }
    }
  },
  ...Object.fromEntries(
    ['a week off', 'every machine sleeps', 'a ledger that is sealed into the future'].map((title) => [
      title,
      EPISODES[title]!,
    ]),
  ),
}

/** As the last node sees them, itself included. */
function expectVoting({ nodes }: ClockStage, count: number): void {
  const found =
    1 +
    nodes
      .at(-1)!
      .replica!.status()
      .peers.filter(({ voting }) => voting).length
  if (found !== count) throw new Violation('time', `${found} members are said to be voting, and ${count} are`)
}

/** Every machine starts with its clock an hour ahead, which nothing can tell from an hour's outage. */
function inTheFuture(crashes: number): Episode {
  return (stage) => {
    const { nodes, check, user, cluster } = stage
    user.crash()
    stage.setClocks(nodes, HOUR_US)
    check.allow(0, HOUR_US)
    stage.restart(nodes)
    cluster.run(20)
    for (const node of nodes.slice(0, crashes)) node.crash()
    stage.watch(3)
    stage.setClocks(nodes, 0)
    stage.restart(nodes)
    cluster.run(3000)
    check.allow(HOUR_US - 4e6, HOUR_US)
    user.start()
  }
}
