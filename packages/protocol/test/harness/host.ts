import { createQuota } from '../../src/admission/quota.js'
import { Replica } from '../../src/replica/replica.js'
import { decodeFrame, encodeFrame } from '../../src/wire/messages.js'
import { genesis, keyPairs, keys, MEMBERS, usOf } from '../../../core/test/cast.js'
import { ScriptedClock } from './clock.js'
import { createExecutor } from './contract.js'

/** One real replica, on a scripted clock, disk and links. `happened` lists what it has persisted, sent and logged. */
export class Host {
  happened = []
  /** What a watcher has heard. */
  events = []
  clock = new ScriptedClock(usOf(0))
  rows = new Map()
  #links = new Map()
  #stalled

  constructor(name) {
    this.name = name
    this.executor = createExecutor(name)
    this.others = MEMBERS.filter((member) => member !== name)
    this.start()
    this.meet(this.others)
  }

  /** After a crash, if it was running: a write that the disk has not finished is lost. */
  start({ quota = {}, ...options } = {}) {
    this.replica?.stop()
    this.#stalled = undefined
    this.#links.clear()
    this.replica = new Replica({
      genesis,
      genesisState: [],
      key: keyPairs[this.name],
      disk: { get: (key) => this.rows.get(key), scan: this.#scan, write: this.#write },
      clock: this.clock,
      log: { info() {}, warn: (_, warning) => this.#note({ warning }) },
      executor: this.executor,
      quota: createQuota(quota),
      ...options,
    })
    this.replica.watch((event) => this.events.push(event))
    this.replica.start(() => {})
  }

  /** These members say what a starting replica waits to hear. */
  meet(members) {
    for (const member of members) this.deliver(member, this.heartbeat(), { type: 'greet', yourLastReport: null })
    this.clock.advance(0)
    this.happened = []
  }

  heartbeat(fields = {}) {
    const { timeUs } = this.clock
    const usual = { ahead: [], closedUs: usOf(0), sealedUs: usOf(0), voting: true, report: null }
    return { type: 'heartbeat', clockUs: timeUs, timeUs, ...usual, ...fields }
  }

  deliver(sender, ...messages) {
    this.replica.received(this.linkTo(sender), encodeFrame(messages))
  }

  /** Gives the first message of that type that it has sent, once it has heard this one. */
  ask(sender, message, type) {
    this.deliver(sender, message)
    this.clock.advance(0)
    return this.happened.splice(0).find((event) => event.message?.type === type)?.message
  }

  linkTo(name) {
    if (!this.#links.has(name)) {
      const send = (frame) => decodeFrame(frame).forEach((message) => this.#note({ to: name, message }))
      this.#links.set(name, { remoteKey: /^m\d/.test(name) ? keys[name] : undefined, send })
      this.replica.opened(this.#links.get(name))
    }
    return this.#links.get(name)
  }

  disconnect(name) {
    this.replica.closed(this.linkTo(name))
    this.#links.delete(name)
  }

  stallDisk() {
    this.#stalled = []
  }

  resumeDisk() {
    this.#stalled.forEach(this.clock.defer)
    this.#stalled = undefined
  }

  #scan = ({ from, to, limit, reverse }, done) => {
    const rows = [...this.rows].filter(([key]) => key >= from && key < to)
    rows.sort(([a], [b]) => (a < b !== reverse ? -1 : 1))
    this.clock.defer(() => done(rows.slice(0, limit)))
  }

  /** It is noted once it is fsynced, so whatever is sent too soon is listed before it. */
  #write = (operations, done) => {
    const fsync = () => {
      for (const [key, value] of operations) {
        this.#note({ key, value, before: this.rows.get(key) })
        if (value === undefined) this.rows.delete(key)
        else this.rows.set(key, value)
      }
      done()
    }
    if (this.#stalled) this.#stalled.push(fsync)
    else this.clock.defer(fsync)
  }

  #note(event) {
    this.happened.push({ timeUs: this.clock.timeUs, ...event })
  }
}
