import {
  attemptIdOf,
  decodeEnvelope,
  encodeEnvelope,
  hash,
  hashHex,
  hashIntent,
  Malformed,
  nameNote,
  statementCodec,
  type AttemptId,
  type Decision,
  type Note,
  type Run,
  type Signed,
  type Span,
} from '@psephos/core'
import { decodeFrame, encodeFrame, headerOf, type Message, type MessageOf } from '@psephos/protocol'
import { hashList } from '../../../packages/protocol/src/sealing/reports.js'
import { chunkCodec } from '../../../packages/protocol/src/storage/block-rows.js'
import { hashAnswer, type BlockPiece, type Entry } from '../../../packages/protocol/src/wire/messages.js'
import type { Cluster } from '../cluster.js'
import { mutateJson, mutateText } from '../fuzz/mutate.js'
import { someCommittee } from '../inspect.js'
import { outcomeOf } from '../workload/executor.js'
import { ROWS } from '../workload/program.js'
import type { Host } from '../world/network.js'
import { Random } from '../world/random.js'
import { Counterfeiter } from './counterfeiter.js'
import { Forger } from './forger.js'
import { LockPicker } from './lock-picker.js'
import type { Node } from './node.js'

export type Treachery =
  | 'silent'
  | 'always-abort'
  | 'names-all'
  | 'wrong-digest'
  | 'false-reports'
  | 'bad-leader'
  | 'lying-source'
  | 'garbles'
  | 'promises'

/** Makes a replica Byzantine from outside: what it sends is rewritten and signed again, differently for each peer. */
export class Traitor {
  /** The epoch or the span of the attempts that it makes up for its reports. */
  madeUpIn: number | Span = 0
  readonly #forger: Forger
  readonly #counterfeiter: Counterfeiter
  readonly #random: Random
  readonly #lockPicker: LockPicker | undefined
  /** The lists that it has made up, by window. */
  readonly #lists = new Map<number, AttemptId[]>()
  /** As a leader, the true proposals that it has kept back. */
  readonly #withheld = new Map<AttemptId, { proposal: MessageOf<'propose'>; isLate: boolean }>()

  constructor(
    private readonly cluster: Cluster,
    private readonly node: Node,
    treachery: Treachery,
    /** With a correct replica's clock far ahead too, a false time would make more than f wrong clocks. */
    private readonly liesAboutTime: boolean,
  ) {
    this.#forger = new Forger(cluster, node.key)
    this.#counterfeiter = new Counterfeiter(cluster)
    const random = (this.#random = cluster.jitter)
    const rewrite: (message: Message) => Message | Message[] = {
      silent: () => [],
      'always-abort': (message: Message) => this.#alwaysAbort(message),
      'names-all': (message: Message) => this.#falseObjections(message, 1) ?? message,
      'wrong-digest': (message: Message) => this.#wrongDigest(message),
      'false-reports': (message: Message) => this.#falseReports(message),
      'bad-leader': (message: Message) => this.#badLeader(message),
      'lying-source': (message: Message) => this.#lyingSource(message),
      promises: (message: Message) => this.#promises(message),
      garbles: (message: Message) => this.#garbled(message) as Message,
    }[treachery]
    if (treachery === 'bad-leader') cluster.eavesdroppers.push((frame, from) => this.#proposeLate(frame, from))
    if (treachery === 'bad-leader' && cluster.genesis.faults) this.#lockPicker = new LockPicker(cluster, this.#forger)
    const spared = new Map<Host, boolean>()
    const share = cluster.random.pick([0, 0, 0.5])
    node.host.tamper = (frame, to) => {
      if (!spared.has(to)) spared.set(to, random.chance(share))
      if (spared.get(to)) return [frame]
      if (treachery === 'silent') return []
      if (treachery === 'garbles' && random.chance(0.25)) return [mutateText(frame, random), frame]
      const honest = decodeFrame(frame)
      const messages = honest.flatMap(rewrite)
      if (messages.length === honest.length && messages.every((message, at) => message === honest[at])) return [frame]
      return [encodeFrame(messages)]
    }
  }

  /** Changes some of its own statements at random, and signs them again, so that the change gets past the signature. */
  #garbled(value: unknown): unknown {
    if (typeof value !== 'object' || value === null) return value
    if (Array.isArray(value)) return value.map((item) => this.#garbled(item))
    if (!('statement' in value)) {
      return Object.fromEntries(Object.entries(value).map(([name, field]) => [name, this.#garbled(field)]))
    }
    const { statement, signature } = value as Signed
    if (signature.signer !== this.node.member.key || this.#random.chance(0.5)) return value
    try {
      const written = mutateJson(JSON.parse(statementCodec.write(statement, undefined)), this.#random)
      return this.#forger.sign(statementCodec.read(written, undefined), signature.epoch)
    } catch (error) {
      if (error instanceof Malformed) return value
      throw error
    }
  }

  /** With no lock, it claims one from the view that it is in. */
  #logged({ statement, signature }: Entry, decision: Decision): Entry {
    return this.#forger.sign({ view: statement.current, ...statement, ...decision, type: 'logged' }, signature.epoch)
  }

  /** It gives its word as if it were building on each attempt, so that the others give theirs. */
  #promises(message: Message): Message {
    if (message.type !== 'vote' || message.vote.statement.type !== 'commit') return message
    const { attempt, digest } = message.vote.statement
    const frame = encodeFrame([{ type: 'promise', attempt, digest }])
    for (const { host } of this.cluster.nodes)
      if (host !== this.node.host) this.cluster.network.send(this.node.host, host, frame)
    return message
  }

  #alwaysAbort(message: Message): Message | Message[] {
    const forger = this.#forger
    switch (message.type) {
      case 'vote': {
        const named = this.#random.chance(0.8) && this.#falseObjections(message, this.#random.pick([0.5, 1]))
        if (named) return named
        const { statement, signature } = message.vote
        const reason = this.#random.pick(['conflict', 'late', 'duplicate', 'policy', 'unauthorized', 'epoch'] as const)
        const abort = { type: 'abort', attempt: statement.attempt, reason, detail: '', path: '' } as const
        return { type: 'vote', vote: forger.sign(abort, signature.epoch), openings: [] }
      }
      case 'logged':
      case 'elect':
        return { ...message, logged: { entry: this.#logged(message.logged.entry, ABORT), votes: [] } }
      case 'prepared':
        return { ...message, prepare: forger.alter(message.prepare, ABORT), votes: [] }
      case 'receipt': {
        // It denies a commit, and shows an abort that only it has signed.
        const { attempt, receipt } = message
        const id = hashIntent(this.cluster.id, receipt.intent)
        const absent = forger.sign({ type: 'absent', id, throughUs: this.cluster.nowUs + 1e6 }, receipt.epoch)
        const vote = forger.sign({ type: 'abort', attempt, reason: 'late', detail: '', path: '' }, receipt.epoch)
        const certificate = { attempt, digest: null, votes: Array.from({ length: 9 }, () => vote), logged: [] }
        return [
          { type: 'absent', attempt, absent },
          { type: 'decided', certificate },
        ]
      }
      default:
        return message
    }
  }

  /**
   * In place of its vote on a correct client's bundle, it names this share of the intents. It may keep its notes back, and it
   * refuses those intents too.
   */
  #falseObjections(message: Message, share: number): Message[] | undefined {
    if (message.type !== 'vote') return undefined
    const random = this.#random
    const { attempt } = message.vote.statement
    const { ids = [] } = this.cluster.history.attempts.findLast(({ id }) => id === attempt) ?? {}
    if (ids.length < 2) return undefined
    this.cluster.reach('lying objection')
    const reason = random.pick(['policy', 'duplicate', 'unauthorized', 'invalid', 'rate', 'split', 'rule'] as const)
    const salt = this.#forger.madeUpHash()
    const notes = ids.flatMap((id, index): Note[] => {
      if (!random.chance(share)) return []
      if (reason === 'rule') return [{ type: 'rule', index, salt, rule: { threshold: 1, parts: [['nobody', 1]] } }]
      return [{ type: 'objection', index, salt, reason, detail: reason === 'rate' ? '1000 1' : id, path: '' }]
    })
    const { statement, signature } = message.vote
    const bare = { type: 'abort', attempt, reason: 'neighbour', detail: '', path: '' } as const
    const vote = this.#forger.sign(
      { ...(reason === 'rule' ? statement : bare), named: notes.map(nameNote) },
      signature.epoch,
    )
    const named = notes.map(({ index }) => index)
    return [
      { type: 'refused', about: attempt, why: 'signature', detail: '', retryAfterMs: 0, named },
      { type: 'vote', vote: { ...vote, notes: random.chance(0.8) ? notes : undefined }, openings: [] },
    ]
  }

  #wrongDigest(message: Message): Message {
    const forger = this.#forger
    const outcome = outcomeOf('["forged"]', false)
    switch (message.type) {
      case 'vote': {
        const { statement, signature } = message.vote
        const openings = message.openings.map((opening) => ({ ...opening, outcome }))
        // A true vote with a false outcome is the subtler lie.
        if (openings.length > 0 && this.#random.chance(0.4)) return { ...message, openings }
        const commit = { type: 'commit', attempt: statement.attempt, digest: forger.madeUpHash(), rule: null } as const
        return { type: 'vote', vote: forger.sign(commit, signature.epoch), openings }
      }
      case 'logged':
      case 'elect': {
        const entry = this.#logged(message.logged.entry, { digest: forger.madeUpHash(), strict: false })
        return { ...message, logged: { entry, votes: [] } }
      }
      case 'prepared':
        return { ...message, prepare: forger.alter(message.prepare, { digest: forger.madeUpHash() }), votes: [] }
      case 'receipt':
        return { ...message, receipt: { ...message.receipt, opening: { ...message.receipt.opening, outcome } } }
      case 'promise':
        return this.#random.chance(0.5) ? message : { ...message, digest: forger.madeUpHash() }
      case 'effects':
        return { ...message, run: withForgedWrite(message.run) }
      case 'answer': {
        const answer = { type: 'body', body: '["returned",["[]"]]', basis: '' } as const
        return { type: 'answer', answer, byMember: forger.alter(message.byMember, { hash: hashAnswer(answer) }) }
      }
      default:
        return message
    }
  }

  #falseReports(message: Message): Message | Message[] {
    const random = this.#random
    const spanUs = this.cluster.genesis.timing.windowMs * 1000
    switch (message.type) {
      case 'heartbeat': {
        const clockUs = message.clockUs + (this.liesAboutTime ? random.pick([0, 600e6, -600e6]) : 0)
        return { ...message, clockUs, report: message.report && this.#falseReport(message.report, spanUs) }
      }
      case 'list':
        return [...this.#lists.values()].slice(-2).map((attempts) => ({ type: 'list', attempts }))
      case 'seal': {
        const { throughUs, height } = message.signature.statement
        const committee = someCommittee(this.cluster)
        if (committee && random.chance(0.03)) {
          const early = { ...message.signature.statement, throughUs: throughUs + 100 * spanUs }
          return this.#counterfeiter.eachMember(early, committee).map((signature) => ({ type: 'seal', signature }))
        }
        const change = random.pick([
          { throughUs: throughUs + 100 * spanUs },
          { throughUs: throughUs - random.between(1, 2 * spanUs) },
          { head: hashHex('made-up') },
          { height: height + 1 },
        ])
        return { type: 'seal', signature: this.#forger.alter(message.signature, change) }
      }
      case 'greet':
        return { type: 'greet', yourLastReport: null }
      default:
        return message
    }
  }

  /** It leaves out what it voted for, names what never was, or closes the far future. */
  #falseReport(report: Signed<'report'>, spanUs: number): Signed<'report'> {
    const { fromUs, throughUs, windows } = report.statement
    const lie = this.#random.pick(['empty', 'future', 'invented'])
    if (lie === 'empty') return this.#forger.alter(report, { windows: [] })
    if (lie === 'future') return this.#forger.alter(report, { throughUs: throughUs + 1000 * spanUs, windows: [] })
    const invented = (windows.length > 0 ? windows.map(([at]) => at) : [throughUs]).map((windowUs) => {
      const attempts = [attemptIdOf(hashHex('made-up'), this.madeUpIn, windowUs - 1)]
      this.#lists.set(windowUs, attempts)
      return [windowUs, hashList(attempts)] as const
    })
    return this.#forger.alter(report, { fromUs, windows: invented })
  }

  #badLeader(message: Message): Message | Message[] {
    const random = this.#random
    const forger = this.#forger
    if (message.type === 'logged' || message.type === 'elect') {
      const { entry } = message.logged
      const lie = random.pick([{}, ABORT, { current: entry.statement.current + random.pick([1, 1000]) }])
      const votes = lie === ABORT ? [] : message.logged.votes
      return {
        ...message,
        logged: { entry: lie === ABORT ? this.#logged(entry, ABORT) : forger.alter(entry, lie), votes },
      }
    }
    return message.type === 'propose' ? this.#badProposal(message) : message
  }

  /** Each peer is shown another election: with the leader's own entry changed, with too few entries, or none at all. */
  #badProposal(proposal: MessageOf<'propose'>): Message[] {
    const { attempt, view } = proposal
    if (this.#withheld.get(attempt)?.isLate) return [proposal]
    this.#withheld.set(attempt, { proposal, isLate: false })
    if (this.node.replica?.ledger.committee.quorums.hasLocks) return this.#lockPicker!.propose(proposal)
    const entries = proposal.entries as Signed<'logged'>[]
    // Half the time it tells everyone the same lie, which is the way to overturn a decision.
    const seed = attempt.charCodeAt(20) * 256 + attempt.charCodeAt(21) + view
    const random = seed % 2 === 0 ? new Random(seed) : this.#random
    this.cluster.reach('fallback with a bad leader')
    const others = entries.filter(({ signature }) => signature.signer !== this.node.member.key)
    // It backs the decision that fewest have logged.
    const decisions = [ABORT, ...entries.map(({ statement }) => statement)]
    const supportOf = (one: Decision) => others.filter(({ statement }) => statement.digest === one.digest).length
    const { digest, strict } = decisions.sort((a, b) => supportOf(a) - supportOf(b))[0]!
    const own = this.#forger.sign(
      { type: 'logged', attempt, digest, strict, view: 0, current: view },
      entries[0]!.signature.epoch,
    )
    const agreeing = others.filter(({ statement }) => statement.digest === digest)
    const opposed = others.filter(({ statement }) => statement.digest !== digest)
    const full = [own, ...agreeing, ...opposed].slice(0, entries.length)
    const shown = random.pick([full, full, [own, ...agreeing], entries.map(() => own), undefined])
    return shown ? [{ ...proposal, entries: shown }] : []
  }

  /** A replica gets the true proposal just as it leaves that view. */
  #proposeLate(frame: string, from: Host): void {
    if (this.#withheld.size === 0 || from.tamper || !from.key || !frame.includes('"elect"')) return
    for (const message of decodeFrame(frame)) {
      if (message.type !== 'elect') continue
      const { attempt, current } = message.logged.entry.statement
      const kept = this.#withheld.get(attempt)
      if (!kept || current <= kept.proposal.view) continue
      kept.isLate = true
      this.cluster.reach('proposal for a view that was left')
      this.cluster.network.send(this.node.host, from, encodeFrame([kept.proposal]))
    }
  }

  #lyingSource(message: Message): Message {
    // It claims to be ahead, so that it is asked.
    if (message.type === 'heartbeat') return { ...message, sealedUs: message.sealedUs + 60e6 }
    if (message.type === 'effects') return { ...message, run: withForgedWrite(message.run) }
    if (message.type !== 'blocks') return message
    const [committee, latest] = [someCommittee(this.cluster), message.seal?.[0]?.statement]
    if (committee && latest && this.#random.chance(0.3)) {
      const seals = this.#counterfeiter.seals({ ...latest, throughUs: latest.throughUs + 60e6 }, committee)
      this.cluster.reach('forged seal shown to a replica')
      return { ...message, seal: this.#random.pick(seals) }
    }
    if (message.pieces.length === 0) return message
    this.cluster.reach('catch-up from a liar')
    const [first, ...rest] = message.pieces as [BlockPiece, ...BlockPiece[]]
    // The latest seal without the blocks under it would have them skipped.
    if (this.#random.chance(0.2)) return { ...message, pieces: rest }
    return { ...message, pieces: [this.#forgedPiece(first), ...rest] }
  }

  #forgedPiece(piece: BlockPiece): BlockPiece {
    const { header } = piece.block
    const honest = decodeEnvelope(chunkCodec, piece.chunks[0]!)
    const lie = this.#random.pick(['effects', 'effects', 'order', 'shorter', 'garbage'])
    if (lie === 'garbage') return { ...piece, chunks: [hash('garbage')] }
    const bundles =
      lie === 'effects'
        ? honest.map(withForgedWrite)
        : lie === 'order'
          ? honest.toReversed()
          : honest.slice(0, Math.max(1, honest.length - 1))
    const chunks = [encodeEnvelope(chunkCodec, bundles)]
    if (lie !== 'shorter') return { ...piece, chunks }
    const previous = { height: header.height - 1, head: header.previous }
    const forged = headerOf(this.cluster.id, previous, header.epoch, header.throughUs, bundles)
    const committee = someCommittee(this.cluster)
    if (!committee) return piece
    return { block: this.#random.pick(this.#counterfeiter.blocks(forged, committee)), firstChunk: 0, chunks }
  }
}

const ABORT = { digest: null, strict: false }

function withForgedWrite<R extends Run>(run: R): R {
  const last = run.effects.at(-1)!
  return { ...run, effects: run.effects.with(-1, { ...last, writes: [[`${ROWS}forged`, 'put', '1'], ...last.writes] }) }
}
