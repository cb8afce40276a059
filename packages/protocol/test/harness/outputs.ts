/** Puts what a replica persisted and sent into the words of a transcript. */
import { decodeEnvelope, hashHeader, idOf, isStrict, membersNamedBy } from '@psephos/core'
import { chunkCodec, sealedCodec, storedBlockCodec } from '../../src/storage/block-rows.js'
import { withoutChecksum } from '../../src/storage/checksums.js'
import { segmentCodec } from '../../src/storage/journal.js'
import { KEYS } from '../../src/storage/layout.js'
import { voteFor } from '../../src/voting/votes.js'
import { msOf, nameOfKey } from '../../../core/test/cast.js'
import { nameOfStateKey } from './contract.js'
import { showParties } from './names.js'

const words = (...parts) => parts.filter(Boolean).join(' ')
const showRule = (rule) => words('require', ...membersNamedBy(rule))

export class Outputs {
  constructor(names) {
    this.names = names
  }

  /** What was sent to several at once is one line. A line that is later than the one before starts with its time. */
  show(happened, sinceUs) {
    const lines = []
    let sent = new Map()
    for (const { timeUs = sinceUs, to, message, key, value, before, warning, aside } of happened) {
      if (!message || timeUs > sinceUs) sent = new Map()
      const texts = message ? [this.#message(message)] : key ? this.#row(key, value, before) : [aside ?? warning]
      for (const text of texts) {
        if (key && lines.at(-1)?.text === text) continue
        if (sent.has(text) && !sent.get(text).includes(to)) sent.get(text).push(to)
        else {
          if (timeUs > sinceUs) lines.push({ text: `at ${msOf((sinceUs = timeUs))}` })
          lines.push({ text, to: message && sent.set(text, [to]).get(text) })
        }
      }
    }
    return lines.map(({ text, to }) => (to ? `send ${showParties(to)}: ${text}` : text))
  }

  /** Indexes, tallies and the like are left out. */
  #row(key, stored, before) {
    const { names } = this
    const value = stored && withoutChecksum(stored)
    if (key.startsWith(KEYS.journalPrefix)) {
      const entries = decodeEnvelope(segmentCodec, value ?? withoutChecksum(before))
      if (!value)
        return [`free the journal of ${[...new Set(entries.map(({ attempt }) => names.of(attempt)))].join(' ')}`]
      return entries.map((entry) => `persist ${words(entry.type, names.of(entry.attempt), this.#journalled(entry))}`)
    }
    if (key === KEYS.promises) {
      const [closedUs, leaseUs, lostUntilUs] = JSON.parse(value)
      const lost = lostUntilUs !== null && (lostUntilUs ? `silent until a seal passes ${msOf(lostUntilUs)}` : 'silent')
      const promises = [closedUs && `closed through ${msOf(closedUs)}`, leaseUs && `lease to ${msOf(leaseUs)}`, lost]
      return [`persist promises: ${promises.filter(Boolean).join(', ') || 'none'}`]
    }
    if (key === KEYS.sealed) {
      const { seal, ...watermark } = decodeEnvelope(sealedCodec, value)
      return [`persist seal ${this.#watermark(watermark)} by ${this.#signers(seal)}`]
    }
    if (/^b\/\d+$/.test(key)) {
      const { header } = decodeEnvelope(storedBlockCodec, value)
      const next = header.nextMembers && `next members ${showParties(header.nextMembers.map(({ name }) => name))}`
      return [
        words('persist', names.ofHead(header.height, hashHeader(header)), 'after', names.of(header.previous), next),
      ]
    }
    if (key.startsWith('b/'))
      return [
        `persist transactions ${names.ofList(decodeEnvelope(chunkCodec, value).map(({ attempt }) => idOf(attempt)))}`,
      ]
    if (key.startsWith(KEYS.state('c/')))
      return [`persist state ${nameOfStateKey(key.slice(2))} = ${value?.split(' ').at(-1) ?? 'nothing'}`]
    if (key.startsWith(KEYS.rejection(''))) return [`persist the rejection of ${names.of(key.slice(2))}`]
    return key.startsWith(KEYS.equivocationPrefix) ? [`persist proof against ${nameOfKey(key.slice(2))}`] : []
  }

  #journalled({ type, attempt, vote, notes, prepared, conditions, entry, votes, certificate, committed }) {
    const { names } = this
    const effects = prepared && this.#effects(prepared.effects)
    if (type === 'vote') return words(this.#vote({ statement: vote, notes }), effects)
    if (type === 'logged') return words(this.#entry(entry), this.#votes(votes))
    if (type === 'overruled') return words('by', names.ofDigest(attempt, certificate.digest), effects)
    if (type === 'context') return `beside ${names.ofList(committed)}`
    if (type !== 'conditional') return ''
    const digest = names.ofDigest(attempt, voteFor(prepared).vote.digest)
    return `${digest} ${effects} if ${conditions.map(([id, other]) => names.ofDigest(id, other)).join(' and ')}`
  }

  #message(message) {
    const { names } = this
    const { type, attempt, vote, certificate, logged, report } = message
    const about = (id, ...rest) => words(type, names.of(id), ...rest)
    const votes = this.#votes(message.votes ?? logged?.votes ?? certificate?.votes)
    const entries = this.#grouped('logged', message.entries ?? certificate?.logged, ({ statement }) =>
      this.#entry(statement),
    )
    switch (type) {
      case 'vote':
        return about(vote.statement.attempt, this.#vote(vote), this.#outcomes(message.openings))
      case 'refused':
        return about(message.about, message.named && `[${message.named}]`, `${message.why}: ${message.detail}`)
      case 'promise':
        return about(attempt, names.ofDigest(attempt, message.digest))
      case 'decided':
        return about(certificate.attempt, names.ofDigest(certificate.attempt, certificate.digest), votes, entries)
      case 'receipt':
        return about(
          attempt,
          'committed as',
          names.of(message.receipt.certificate.attempt),
          this.#position(message.receipt),
        )
      case 'absent':
        return about(attempt, `through ${msOf(message.absent.statement.throughUs)}`)
      case 'held':
        return about(attempt, 'by', names.of(message.by))
      case 'finish':
        return about(attempt, message.contents && 'with contents')
      case 'log':
        return about(attempt, this.#decision(message), votes)
      case 'logged':
      case 'elect':
        return about(logged.entry.statement.attempt, this.#entry(logged.entry.statement), votes)
      case 'propose':
        return about(attempt, `view ${message.view}`, entries, votes)
      case 'effects':
        return about(idOf(message.run.attempt), this.#effects(message.run.effects))
      case 'equivocated':
        return words(type, this.#votes([message.proof.first, message.proof.second]))
      case 'heartbeat':
        return report ? this.#report(report.statement) : `heartbeat, sealed through ${msOf(message.sealedUs)}`
      case 'greet':
        return words(type, message.yourLastReport && `with your ${this.#report(message.yourLastReport.statement)}`)
      case 'fetchList':
        return `${type} ${msOf(message.windowUs)}`
      case 'list':
        return `${type} ${names.ofList(message.attempts)}`
      case 'seal':
        return `${type} ${this.#watermark(message.signature.statement)}`
      case 'stateHash':
      case 'sync':
        return `${type} at height ${message.height}`
      case 'answer':
        return about(message.byMember.statement.read, message.answer.body ?? message.answer.code)
      default:
        return about(attempt, entries)
    }
  }

  /** After a vote on a bundle come its notes, by index: `hidden` where there is only the hash of one. */
  #vote({ statement, notes }) {
    const { type, attempt, digest, rule, named = [] } = statement
    const shown = named.map(([index]) => {
      const note = notes?.find((one) => one.index === index)
      return `[${index}: ${note ? (note.rule ? showRule(note.rule) : this.#objection(note)) : 'hidden'}]`
    })
    if (type === 'abort') return words(type, this.#objection(statement), ...shown)
    return words(this.names.ofDigest(attempt, digest, { rule, notes }), isStrict(statement) && 'strict', ...shown)
  }

  #objection({ reason, detail, path }) {
    const said = this.names.of(detail).replace(/[\da-f]{64}/, nameOfKey)
    return words(reason, said && `"${said}"`, path && `on ${nameOfStateKey(path)}`)
  }

  #position({ position, opening, certificate }) {
    const notes = certificate.votes.some(({ statement }) => statement.named) && this.#votes(certificate.votes)
    return position && words(`[${position.index} of ${position.size}]`, this.#outcomes([opening]), notes)
  }

  #decision({ attempt, digest, strict }) {
    return words(this.names.ofDigest(attempt, digest), strict && 'strict')
  }

  #entry(entry) {
    return `${this.#decision(entry)} view ${entry.view}${entry.current === entry.view ? '' : `, now in ${entry.current}`}`
  }

  #votes(votes) {
    return this.#grouped('votes', votes, (vote) => this.#vote(vote))
  }

  #grouped(label, signed = [], show) {
    const shown = signed.map(show)
    const groups = [...new Set(shown)].map(
      (text) => `${this.#signers(signed.filter((_, at) => shown[at] === text))} ${text}`,
    )
    return groups.length > 0 && `${label}(${groups.sort().join('; ')})`
  }

  #signers(signed) {
    return showParties(signed.map(({ signature }) => nameOfKey(signature.signer)))
  }

  /** The protocol's own keys, which every attempt reads, are left out. */
  #effects(all) {
    const isOwn = ([key]) => !key.startsWith('!')
    const partsOf = ({ reads, writes, rule }) => [
      ...reads.filter(isOwn).map(([key]) => `get ${nameOfStateKey(key)}`),
      ...writes.filter(isOwn).map(([key, kind, value]) => words(kind, nameOfStateKey(key), value)),
      ...(rule ? [showRule(rule)] : []),
    ]
    return all.map((effects) => `{${partsOf(effects).join(', ')}}`).join(' ')
  }

  #outcomes(openings) {
    const shown = openings.map(({ outcome: { type, results } }) => (results ? `returning "${results}"` : type))
    return shown.some((text) => text !== 'returning ""') && shown.join(' | ')
  }

  #report({ fromUs, throughUs, windows }) {
    const lists = windows.map(([windowUs, list]) => `${msOf(windowUs)}=${this.names.ofListHash(list)}`)
    return words(`report ${msOf(fromUs)}..${msOf(throughUs)}`, ...lists)
  }

  #watermark({ height, head, throughUs }) {
    return `${this.names.ofHead(height, head)} through ${msOf(throughUs)}`
  }
}
