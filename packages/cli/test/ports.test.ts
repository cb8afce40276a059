import { createSocket } from 'node:dgram'
import { once } from 'node:events'
import { expect, test } from '@jest/globals'
import { choosePorts } from '../src/dev/ports.js'

test('a port is never given twice, though nothing listens on it yet', async () => {
  const ports = (await Promise.all([choosePorts(12), choosePorts(12)])).flat()
  expect(new Set(ports).size).toBe(24)
  expect(await choosePorts(12, undefined, ports)).toEqual(ports.slice(0, 12))
})

test("last time's port is given up if another process has leased its block", async () => {
  const other = createSocket('udp4')
  await once(other.bind(9900, '127.0.0.1'), 'listening')
  expect(await choosePorts(1, undefined, [9942])).not.toContain(9942)
  other.close()
})
