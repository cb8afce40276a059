/** The node's rows of docs/limits.md that can be tried on one part, each at the limit and one past it. */
import { Readable } from 'node:stream'
import { expect, test } from '@jest/globals'
import { decode, encode, hashHex, membersCodec } from '@psephos/core'
import { listed } from '../src/explorer/source.js'
import { checkSettingsSize } from '../src/folder/settings.js'
import { linesOf } from '../src/storage/lines.js'

const MIB = 2 ** 20

test('members: 256', () => {
  const committeeOf = (length) =>
    decode(
      membersCodec,
      encode(
        membersCodec,
        Array.from({ length }, (_, at) => ({ name: `m${at}`, key: hashHex(`${at}`), addresses: [] })),
      ),
    )
  expect(committeeOf(256)).toHaveLength(256)
  expect(() => committeeOf(257)).toThrow('256')
})

test("a policy's settings: 16 MiB", () => {
  const settings = 'é'.repeat(8 * MIB - 1)
  checkSettingsSize({ policy: 'rules', settings })
  expect(() => checkSettingsSize({ policy: 'rules', settings: `${settings}x` })).toThrow(/rules .* limit of 16777216/)
})

test('a line of an export: 128 MiB', async () => {
  const chunk = 'é'.repeat(MIB / 2)
  const lineWith = (end) => linesOf(Readable.from([...Array(128).fill(chunk), end])).next()
  expect((await lineWith('\n')).value.length).toBe(64 * MIB)
  await expect(lineWith('x\n')).rejects.toThrow('134217728 bytes')
})

test("a value in the explorer's lists: 16,384 characters", () => {
  expect([16_384, 16_385].map((length) => typeof listed('語'.repeat(length)))).toEqual(['string', 'number'])
})
