import { expect, test } from '@jest/globals'
import { StateHashes } from '../src/sealing/state-hashes.js'
import { keys } from '../../core/test/cast.js'
import { createContext } from './harness/context.js'
import { parseParties } from './harness/names.js'

/** The replica's own hash at each height is ten times that height. */
function createStateHashes() {
  const context = createContext()
  const storage = { stateHash: 0, condemn: (detail) => (storage.damage = detail) }
  const archive = { sealed: { height: 0 } }
  const hashes = new StateHashes({ ...context, storage, archive })
  return {
    ...context,
    storage,
    seal(height) {
      archive.sealed = { height }
      storage.stateHash = 10 * height
      hashes.sealed()
    },
    hear: (members, height, hash) => parseParties(members).forEach((name) => hashes.hear(keys[name], { height, hash })),
  }
}

test('a replica is damaged when four members differ from it by one amount, at whatever heights', () => {
  const { seal, hear, storage } = createStateHashes()
  for (const height of [1, 2]) seal(height)
  hear('m1-m6', 2, 20)
  hear('m2-m3', 1, 11)
  hear('m4', 2, 21)
  hear('m5', 2, 22)
  expect(storage.damage).toBeUndefined()
  hear('m6', 2, 21)
  expect(storage.damage).toBe('its state after block 2 is not the one that 4 members share')
})

test('a replica that trails compares each member’s earliest claim once it gets there', () => {
  const { seal, hear, storage } = createStateHashes()
  hear('m2-m5', 3, 30)
  hear('m2-m5', 2, 21)
  hear('m2-m5', 4, 40)
  seal(1)
  expect(storage.damage).toBeUndefined()
  seal(2)
  expect(storage.damage).toBeDefined()
})

test('it remembers its own hash for 256 blocks', () => {
  const { seal, hear, storage } = createStateHashes()
  for (let height = 1; height <= 257; height++) seal(height)
  hear('m2-m5', 1, 11)
  expect(storage.damage).toBeUndefined()
  hear('m2-m5', 2, 21)
  expect(storage.damage).toBeDefined()
})

test('it tells its hash at most once a second', () => {
  const { seal, clock, sent } = createStateHashes()
  for (const [at, waitMs] of [0, 999, 1].entries()) {
    clock.advance(waitMs)
    seal(at + 1)
  }
  expect(sent).toMatchObject([
    { height: 1, hash: 10 },
    { height: 3, hash: 30 },
  ])
})
