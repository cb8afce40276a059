import { expect, test } from '@jest/globals'
import { Malformed } from '@psephos/core'
import { decodeFrame, encodeFrame } from '@psephos/protocol'
import { settleAndJudge } from '../checks/verdict.js'
import { recordsOf } from '../inspect.js'
import { startCluster } from '../start.js'
import { ROWS } from '../workload/program.js'
import { mutateText } from './mutate.js'

const MUTANTS_PER_MESSAGE = 250
/** No signature covers these: an opening is checked against its digest, and a driver picks a query's timestamp. */
const UNSIGNED = ['opening', 'timeUs']

/** What a message claims, and the signed statements that it shows for that. */
function partsOf(message) {
  const signed = []
  const claim = JSON.stringify(message, function (name, value) {
    if (this === message && UNSIGNED.includes(name)) return undefined
    if (!value?.statement)
      return Array.isArray(value) && /^(votes|logged)$/.test(name) ? void value.forEach(note) : value
    return void note(value)
  })
  function note({ statement, signature: { signer, epoch, value, tree } }) {
    signed.push(JSON.stringify([statement, signer, epoch, value, tree.root]))
  }
  return { claim: claim.replace(',"byDriver":null', ''), signed }
}

/** A mutant that only reorders the truth, or leaves some of it out, is no forgery, and may well be acted on. */
function isForgery(frame, original) {
  const genuine = partsOf(original)
  try {
    const isTrue = ({ claim, signed }) => claim === genuine.claim && signed.every((one) => genuine.signed.includes(one))
    return !decodeFrame(frame).map(partsOf).some(isTrue)
  } catch (error) {
    if (error instanceof Malformed) return true
    throw error
  }
}

const replicasHave = (what) => (cluster) => cluster.nodes.some((node) => recordsOf(node).some(what))
const replicasAnswered = (cluster) => cluster.nodes.some(({ replica }) => replica.status().counters.queries > 0)
const replicasLogged = replicasHave((record) => record.logged)
const callerIsTold = (_, call) => call.result !== undefined

test.each([
  ['attempt', replicasHave(() => true)],
  ['log', replicasLogged],
  ['decided', replicasHave((record) => record.certificate)],
  ['ask', replicasAnswered],
  ['vote', replicasLogged],
  ['logged', callerIsTold],
  ['answer', callerIsTold],
])('no forgery of a real %s message crashes or moves its receiver', (type, hasMoved) => {
  const { cluster, alice } = startCluster()

  let forgeries = 0
  for (const host of cluster.hosts) {
    host.tamper = (frame) =>
      decodeFrame(frame).flatMap((message) => {
        const alone = encodeFrame([message])
        if (message.type !== type) return [alone]
        const mutants = Array.from({ length: MUTANTS_PER_MESSAGE }, () => mutateText(alone, cluster.random))
        const sent = mutants.filter((mutant) => isForgery(mutant, message))
        forgeries += sent.length
        return sent
      })
  }
  // One member's dissent takes the transaction down the slow path.
  const call = ['ask', 'answer'].includes(type)
    ? alice.query([['get', `${ROWS}a`]], { timeoutMs: 5000 })
    : alice.transact(
        [
          ['mix', `${ROWS}a`, 1],
          ['oppose', ['m1']],
        ],
        { timeoutMs: 5000 },
      )
  cluster.run(100)
  expect(forgeries).toBeGreaterThan(4 * MUTANTS_PER_MESSAGE)
  expect(hasMoved(cluster, call)).toBe(false)

  // The real message, when it is sent again, does what its forgeries could not.
  for (const host of cluster.hosts) host.tamper = undefined
  settleAndJudge(cluster, 5000)
  expect(['committed', 'answered']).toContain(call.result.type)
})
