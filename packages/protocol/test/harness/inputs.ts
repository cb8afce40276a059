/** The lines that a transcript may give its replica. transcripts/README.md lists them. */
import { withNoteOn } from '@psephos/core'
import { hashRead } from '../../src/wire/messages.js'
import { hashList } from '../../src/sealing/reports.js'
import { callOf, keys, makeAttempt, makeVote, network, sign, usOf } from '../../../core/test/cast.js'
import { Host } from './host.js'
import { parseParties } from './names.js'

export class Inputs {
  #intents = new Map()
  /** By attempt: the message with the effects that another member got. */
  #effects = new Map()
  #epoch = 0

  constructor(host, names) {
    this.host = host
    this.names = names
  }

  give(line) {
    const { host } = this
    follow(line, [
      [/^let (\w+) = (\w+) at (\d+)(.*)$/, this.#define],
      [/^let (\w+) = (\w+) again at (\d+)(?: without (\d+))?$/, this.#retry],
      [/^(m\d) runs (\w+)$/, this.#runElsewhere],
      [/^until (\d+)$/, (ms) => host.clock.runUntil(usOf(ms))],
      [/^(\S+) goes down$/, (parties) => parseParties(parties).forEach((name) => host.disconnect(name))],
      [/^the disk stalls$/, () => host.stallDisk()],
      [/^the disk resumes$/, () => host.resumeDisk()],
      [/^voting is suspended$/, () => host.replica.suspendVoting('SUSPENDED')],
      [/^the policy answers$/, () => host.executor.answer()],
      [/^the others are in epoch (\d+)$/, (epoch) => (this.#epoch = Number(epoch))],
      [/^restart( alone)?(?: with (.*))?$/, this.#restart],
      [/^(\S+): (.*)$/, this.#send],
    ])
    host.clock.advance(0)
  }

  #define = (name, driver, atMs, rest) => {
    const intents = `${driver}${rest}`.split(' | ').map((text, index) => parseIntent(text, `${name}${index || ''}`))
    this.#add(name, intents, atMs)
  }

  #retry = (name, earlier, atMs, without) => {
    const intents = this.#intents.get(earlier).filter((_, index) => `${index}` !== without)
    this.#add(name, intents, atMs)
  }

  #add(name, [first, ...more], atMs) {
    this.#intents.set(name, [first, ...more])
    this.names.addAttempt(name, makeAttempt({ ...first, more, atMs, epoch: this.#epoch }))
  }

  /** On a replica of its own, that has seen nothing else. */
  #runElsewhere = (member, name) => {
    const { id, driver, contents } = this.names.attempt(name)
    const other = new Host(member)
    other.clock.runUntil(contents.attempt.timeUs)
    const { statement } = other.ask(driver, { type: 'attempt', attempt: contents.attempt }, 'vote').vote
    this.#effects.set(name, other.ask('m1', { type: 'fetch', attempt: id }, 'effects'))
    this.host.happened.push({ aside: `${member} gets ${this.names.ofDigest(id, statement.digest, statement)}` })
  }

  #restart = (isAlone, options = '{}') => {
    this.host.start(JSON.parse(options))
    if (!isAlone) this.host.meet(this.host.others)
  }

  #send = (senders, text) => {
    for (const sender of parseParties(senders)) this.host.deliver(sender, this.#message(sender, text))
  }

  #message(sender, text) {
    const { names, host } = this
    const votes = (attempt) => this.#signedIn(text, 'votes', (member, said) => this.#vote(member, attempt, said))
    const entries = (attempt) => this.#signedIn(text, 'logged', (member, said) => this.#entry(member, attempt, said))
    const logged = (attempt, said) => ({ entry: this.#entry(sender, attempt, said), votes: votes(attempt) })
    const ids = (list) => list.split(' ').flatMap((name) => (name ? names.attempt(name).id : []))
    const about = (pattern, make) => [
      pattern,
      (name, ...rest) => ({ type: text.split(' ')[0], ...make(names.attempt(name).id, names.attempt(name), ...rest) }),
    ]
    return follow(text.replace(/ (votes|logged)\(.*\)/, ''), [
      about(/^attempt (\w+)$/, (_, { contents }) => ({ attempt: contents.attempt })),
      about(/^finish (\w+)( with contents)?$/, (attempt, { contents }, isWhole) => ({
        attempt,
        contents: isWhole ? contents.attempt : null,
      })),
      about(/^vote (\w+) (.*)$/, (attempt, _, said) => ({ vote: this.#vote(sender, attempt, said), openings: [] })),
      about(/^promise (\w+) (\S+)$/, (attempt, _, digest) => ({ attempt, digest: names.digest(digest) })),
      about(/^decided (\w+) (\S+)$/, (attempt, _, digest) => ({
        certificate: { attempt, digest: names.digest(digest), votes: votes(attempt), logged: entries(attempt) },
      })),
      about(/^log (\w+) (.*)$/, (attempt, _, said) => {
        const decision = this.#decision(said)
        const byDriver = /^m\d/.test(sender) ? null : sign(sender, { type: 'decide', attempt, digest: decision.digest })
        return { attempt, ...decision, votes: votes(attempt), byDriver }
      }),
      about(/^(?:logged|elect) (\w+) (.*)$/, (attempt, _, said) => ({ logged: logged(attempt, said) })),
      about(/^invoke (\w+)$/, (attempt) => ({ attempt, entries: entries(attempt) })),
      about(/^propose (\w+) view (\d+)$/, (attempt, _, view) => ({
        attempt,
        view: Number(view),
        entries: entries(attempt),
        votes: votes(attempt),
      })),
      about(/^fetch (\w+)$/, (attempt) => ({ attempt })),
      [/^effects (\w+)$/, (name) => this.#effects.get(name)],
      [/^query (\w+) at (\d+): (.*)$/, (name, atMs, program) => this.#query(sender, name, atMs, program)],
      [/^greet$/, () => ({ type: 'greet', yourLastReport: null })],
      [
        /^greet with (m\d)'s report through (\d+)$/,
        (signer, through) => ({ type: 'greet', yourLastReport: this.#report(signer, 0, through, []) }),
      ],
      [/^heartbeat, sealed through (\d+)$/, (ms) => host.heartbeat({ sealedUs: usOf(ms) })],
      [
        /^report (\d+)\.\.(\d+)(.*)$/,
        (from, through, rest) => {
          const windows = [...rest.matchAll(/(\d+)=\[(.*?)]/g)].map(([, ms, list]) => [usOf(ms), hashList(ids(list))])
          const report = this.#report(sender, from, through, windows)
          return host.heartbeat({ closedUs: usOf(through), sealedUs: usOf(from), report })
        },
      ],
      [/^pruned (\d+)$/, (height) => ({ type: 'pruned', height: Number(height) })],
      [/^heartbeat, not voting$/, () => host.heartbeat({ voting: false })],
      [/^fetchList (\d+)$/, (ms) => ({ type: 'fetchList', windowUs: usOf(ms) })],
      [/^list \[(.*)]$/, (list) => ({ type: 'list', attempts: ids(list) })],
      [
        /^seal (\D+(\d*)'*) through (\d+)$/,
        (head, height, ms) => {
          const statement = { type: 'seal', height: Number(height), head: names.head(head), throughUs: usOf(ms) }
          return { type: 'seal', signature: sign(sender, statement, this.#epoch) }
        },
      ],
    ])
  }

  /** As in `votes(m1-m4 dA; m5 abort)`. */
  #signedIn(text, label, make) {
    const groups = new RegExp(` ${label}\\((.*?)\\)`).exec(text)?.[1].split('; ') ?? []
    return groups.flatMap((group) => {
      const [, members, said] = /^(\S+) (.*)$/.exec(group)
      return parseParties(members).map((member) => make(member, said))
    })
  }

  /** `own` is the vote that the replica has sent. */
  #vote(member, attempt, said) {
    if (said === 'own') return this.host.ask('m2', { type: 'finish', attempt, contents: null }, 'vote').vote
    const [name, reason, detail] = said.replaceAll('"', '').split(' ')
    const digest = this.names.digest(name)
    const rules = said.includes(' strict') && this.names.rulesOf(digest)
    const vote = makeVote(member, attempt, digest, { ...rules, reason, detail, epoch: this.#epoch })
    return said.endsWith('without notes') ? withNoteOn(vote) : vote
  }

  #decision(said) {
    return { digest: this.names.digest(said.split(' ')[0]), strict: said.includes(' strict') }
  }

  #entry(member, attempt, said) {
    const [, view, current = view] = /view (\d+)(?:, now in (\d+))?$/.exec(said)
    const views = { view: Number(view), current: Number(current) }
    return sign(member, { type: 'logged', attempt, ...this.#decision(said), ...views }, this.#epoch)
  }

  #report(member, from, through, windows) {
    return sign(member, { type: 'report', fromUs: usOf(from), throughUs: usOf(through), windows }, this.#epoch)
  }

  #query(caller, name, atMs, program) {
    const body = JSON.stringify(Object.values(callOf(program)))
    const read = { caller: keys[caller], nonce: name, deadlineUs: usOf(20_000), topic: 'query', body }
    const id = hashRead(network, read)
    this.names.add(name, id)
    return { type: 'ask', read, byCaller: sign(caller, { type: 'read', id }), epoch: this.#epoch, timeUs: usOf(atMs) }
  }
}

/** As in `bob once k: put x 1`, `bob by a grant for c until 100: get x` or `bob signed by eve: get x`. */
function parseIntent(text, nonce) {
  const [, caller, terms, program] = /^(\w+)(.*?): (.*)$/.exec(text)
  const term = (word) => new RegExp(` ${word} (\\w+)`).exec(terms)?.[1]
  const grant = terms.includes(' grant') && { untilUs: usOf(term('until')), contracts: term('for')?.split() ?? null }
  return { caller, nonce, program, grant, once: term('once'), signer: term('signed by') }
}

function follow(text, rules) {
  const rule = rules.find(([pattern]) => pattern.test(text))
  if (!rule) throw new Error(`cannot read "${text}"`)
  return rule[1](...rule[0].exec(text).slice(1))
}
