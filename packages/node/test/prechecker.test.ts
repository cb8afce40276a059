import { afterAll, expect, test } from '@jest/globals'
import { Batch, codec, decodeEnvelope, encodeEnvelope, keyOf, signed, Verifier } from '@psephos/core'
import { generateKey } from '@psephos/sdk/keys'
import { until } from '../../../test/cluster/wait.js'
import { Prechecker } from '../src/signatures/prechecker.js'

const NETWORK = '0'.repeat(64)
const intents = codec.list(codec.tuple(signed('intent'), codec.text()))
const verifier = new Verifier(NETWORK)
const [caller, other, stranger] = [{}, {}, {}]
const delivered = []
const prechecker = new Prechecker(
  { received: (link, frame) => delivered.push([link, frame]), closed: (link) => delivered.push([link, 'closed']) },
  {
    ledger: { network: NETWORK },
    isWelcomeCaller: (link) => link !== stranger,
    rememberSignature: (signature) => verifier.remember(signature),
  },
  new URL('../../../dist/signature-thread.js', import.meta.url),
)
afterAll(() => prechecker.stop())

/** Every third signature is made with the wrong key. */
function largeFrame() {
  const sign = (_, at) => {
    const key = generateKey()
    const batch = new Batch(NETWORK, keyOf(key), 0)
    const intent = batch.add({ type: 'intent', id: keyOf(key) })
    batch.finish((at % 3 ? key : generateKey()).sign(batch.close()))
    return [intent, 'its arguments '.repeat(30)]
  }
  return encodeEnvelope(intents, Array.from({ length: 60 }, sign))
}

const take = () => delivered.splice(0).map(([, frame]) => frame)

test('the replica need not check the good signatures again, and is told nothing of the forged ones', async () => {
  const frame = largeFrame()
  prechecker.received(caller, frame)
  await until('it is delivered', () => delivered.length > 0)
  expect(take()).toEqual([frame])
  const verdicts = decodeEnvelope(intents, frame).map(([intent]) => verifier.isValid(intent))
  expect(verdicts).toEqual(verdicts.map((_, at) => at % 3 > 0))
  expect(verifier.checks).toBe(20)
})

test("a link's frames keep their order, and wait for no other link's", async () => {
  const frames = [largeFrame(), 'small', '['.repeat(9000), 'last']
  for (const frame of frames) prechecker.received(caller, frame)
  prechecker.received(other, 'unrelated')
  prechecker.received(stranger, frames[0])
  expect(take()).toEqual(['unrelated', frames[0]])
  await until('all are delivered', () => delivered.length === frames.length)
  expect(take()).toEqual(frames)
})

test('nothing waits once too much has come, or its link has closed', () => {
  const [first, huge] = [largeFrame(), 'x'.repeat(2 ** 20)]
  for (const frame of [first, huge, first]) prechecker.received(caller, frame)
  prechecker.closed(caller)
  expect(take()).toEqual([first, huge, first, 'closed'])
})
