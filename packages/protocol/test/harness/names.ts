import { hash, hashHex } from '@psephos/core'
import { hashList } from '../../src/sealing/reports.js'
import { EVERYONE, network } from '../../../core/test/cast.js'

/** Short names for the hashes of one transcript. */
export class Names {
  attempts = new Map()
  #byName = new Map([['genesis', network]])
  #rules = new Map()

  add(name, value) {
    this.#byName.set(name, value)
    return name
  }

  addAttempt(name, attempt) {
    this.attempts.set(this.add(name, attempt.id), attempt)
    const { ids } = attempt.contents
    ids.forEach((id, index) => this.#find(id) ?? this.add(`tx${name}${ids.length > 1 ? index : ''}`, id))
  }

  attempt(name) {
    if (!this.attempts.has(name)) throw new Error(`no attempt is called ${name}`)
    return this.attempts.get(name)
  }

  of(value) {
    return this.#find(value) ?? value
  }

  /** The first digest of A is dA, and the next dA'. */
  ofDigest(attempt, digest, { rule, notes } = {}) {
    if (digest === null) return 'abort'
    if (rule || notes?.length) this.#rules.set(digest, this.#rules.get(digest) ?? { rule, notes })
    return this.#find(digest) ?? this.#addFresh(`d${this.of(attempt)}`, digest)
  }

  /** A name that has not been seen stands for a digest that nothing hashes to. */
  digest(name) {
    return name === 'abort' ? null : this.#valueOf(name, hash)
  }

  /** What made the first vote for it strict. */
  rulesOf(digest) {
    return this.#rules.get(digest)
  }

  ofHead(height, head) {
    return this.#find(head) ?? this.#addFresh(`block${height}`, head)
  }

  head(name) {
    return this.#valueOf(name, hashHex)
  }

  ofList(ids) {
    return `[${ids.map((id) => this.of(id)).join(' ')}]`
  }

  ofListHash(listHash) {
    const ids = [...this.attempts.values()].map(({ id }) => id).sort()
    const lists = ids.reduce((sofar, id) => sofar.flatMap((list) => [list, [...list, id]]), [[]])
    const list = lists.find((other) => hashList(other) === listHash)
    return list ? this.ofList(list) : listHash
  }

  #find(value) {
    return [...this.#byName].find(([, other]) => other === value)?.[0]
  }

  #addFresh(name, value) {
    return this.#byName.has(name) ? this.#addFresh(`${name}'`, value) : this.add(name, value)
  }

  #valueOf(name, makeUp) {
    if (!this.#byName.has(name)) this.add(name, makeUp(name))
    return this.#byName.get(name)
  }
}

/** `m1-m3,bob` is m1, m2, m3 and bob. */
export function parseParties(text) {
  return text.split(',').flatMap((part) => {
    const [first, last = first] = part.split('-').map((name) => EVERYONE.indexOf(name))
    if (first < 0 || last < 0) throw new Error(`no one is called ${part}`)
    return EVERYONE.slice(first, last + 1)
  })
}

export function showParties(parties) {
  const runs = []
  for (const name of parties.toSorted((a, b) => EVERYONE.indexOf(a) - EVERYONE.indexOf(b))) {
    if (runs.at(-1)?.at(-1) === `m${name[1] - 1}`) runs.at(-1).push(name)
    else runs.push([name])
  }
  return runs.map((run) => (run.length > 1 ? `${run[0]}-${run.at(-1)}` : run[0])).join()
}
