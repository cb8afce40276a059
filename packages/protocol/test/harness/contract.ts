/** A contract whose calls are little programs, such as `get x, put y 1`. */
import { encode, membersCodec, parseStateKey, stateKeyOf } from '@psephos/core'
import { Inadmissible } from '../../src/execution/executor.js'
import { EPOCH_KEY } from '../../src/storage/layout.js'
import { membersOf, nameOfKey, USERS } from '../../../core/test/cast.js'

/** Only overseers may read a key whose name starts with `secret`. */
export const stateKey = (name) => stateKeyOf('c', name.startsWith('secret') ? 'secret' : 'open', name)
export const nameOfStateKey = (key) => (key.startsWith('c/') && parseStateKey(key)?.key) || key

function run(program, state, budgets) {
  const result = { seen: [], rule: null, opinion: 'approve', hasFailed: false }
  for (const [step, ...words] of program.split(', ').map((text) => text.split(' '))) {
    const [key, value] = words
    if (step === 'get') result.seen.push(state.get(stateKey(key)) ?? 'nothing')
    else if (step === 'scan') {
      const rows = state.scan({ from: stateKey(key), to: stateKey(value), limit: Infinity, reverse: false })
      result.seen.push(`${rows.length} rows`)
    } else if (step === 'put') state.put(stateKey(key), value)
    else if (step === 'delete') state.delete(stateKey(key))
    else if (step === 'members') state.put(EPOCH_KEY, encode(membersCodec, membersOf(words)))
    else if (step === 'require') result.rule = { threshold: words.length, parts: words.map((name) => [name, 1]) }
    else if (step === 'displease' || step === 'puzzle') result.opinion = step
    else if (step === 'burn') budgets.push({ used: Number(key) })
    else if (step === 'fail') result.hasFailed = true
    else throw new Inadmissible('invalid', `no step ${step}`, 'args')
  }
  const data = result.seen.join(' ')
  const outcome = result.hasFailed
    ? { type: 'failed', kind: 'contract', reason: 'FAILED', message: '', data }
    : { type: 'returned', results: [data] }
  return { ...result, outcome }
}

/** m1's policy rejects a program that says `displease`, and keeps one that says `puzzle` waiting for `answer`. */
export function createExecutor(name) {
  let waiting = []
  return {
    identify: (key, _state, committee) => {
      const member = committee.memberOf(key)?.name
      return member ? { id: `node@${member}`, member, roles: ['node'] } : USERS[nameOfKey(key)]
    },
    manifest: () => ({ tables: { open: { read: 'everyone' }, secret: { read: [] } } }),
    query: ({ calls }, _caller, state) => run(calls[0].args, state).outcome,
    execute({ calls, budgets }, _caller, state) {
      const { outcome, rule, opinion, hasFailed } = run(calls[0].args, state, budgets)
      if (hasFailed) state.rollback()
      return {
        outcome,
        events: [],
        rule,
        opinion() {
          if (name !== 'm1') return { verdict: 'approve' }
          if (opinion === 'displease') return { verdict: 'reject', reason: 'displeased' }
          if (opinion === 'puzzle' && waiting) return { verdict: 'pending', onAnswer: (resume) => waiting.push(resume) }
          return { verdict: 'approve' }
        },
      }
    },
    answer() {
      for (const resume of waiting) resume()
      waiting = undefined
    },
  }
}
