import { join } from 'node:path'
import { expect } from '@jest/globals'
import { decodeFrame } from '@psephos/protocol'
import { overLibp2p } from '@psephos/sdk/connection/libp2p'
import { Connection } from '@psephos/sdk/connection/connection'
import { Ledger } from '@psephos/sdk/ledger'
import { systemClock } from '@psephos/transport'
import { loadKey } from 'psephos'
import { root, until } from '../cluster/index.js'

export const TALLY = join(root, 'test/network/contracts/tally.ts')

export const holds = (frame: string, ...types: string[]) => decodeFrame(frame).some(({ type }) => types.includes(type))

/** A real client whose frames pass through `tap.send` and `tap.receive`, which may change them or give undefined. */
export async function connectTapped(cluster, user: string) {
  const tap = { send: (frame) => frame, receive: (frame) => frame }
  const key = await loadKey(cluster.keyPath(user))
  const wrappers = new Map()
  const connect = (listener) =>
    overLibp2p(cluster.profile)({
      opened(link) {
        const send = (frame) => (frame = tap.send(frame)) && link.send(frame)
        wrappers.set(link, { remoteKey: link.remoteKey, send })
        listener.opened(wrappers.get(link))
      },
      received: (link, frame) => (frame = tap.receive(frame)) && listener.received(wrappers.get(link), frame),
      closed: (link) => listener.closed(wrappers.get(link)),
    })
  const connection = new Connection({ network: cluster.profile.genesisHash, clock: systemClock, key, connect })
  const ledger = await Ledger.open(connection, key)
  await until('every member is linked', () => wrappers.size >= cluster.nodes.length)
  return { ledger, tap }
}

const IN_DOUBT = ['OUTCOME_UNKNOWN', 'DROPPED', 'UNAVAILABLE']

/** Callers that fight over two counters. Each repeats a call under its idempotency key until it has a receipt. */
export function contend(ledgers, callersEach = 3) {
  const keys = [crypto.randomUUID(), crypto.randomUUID()]
  const results = keys.map(() => [])
  let isRunning = true
  let failure

  async function run(ledger, which: number) {
    while (isRunning) {
      const options = { idempotencyKey: crypto.randomUUID(), timeoutMs: 10_000 }
      for (let receipt; !receipt;) {
        receipt = await ledger
          .contract('tally')
          .increment({ key: keys[which] }, options)
          .catch((error) =>
            IN_DOUBT.includes(error.code) && !error.message.includes('closed') ? undefined : Promise.reject(error),
          )
        if (receipt) results[which].push(receipt.result)
      }
    }
  }
  const callers = ledgers.flatMap((ledger) =>
    Array.from({ length: callersEach }, (_, index) => run(ledger, index % 2).catch((error) => (failure = error))),
  )

  return {
    get count() {
      if (failure) throw failure
      return results.flat().length
    },
    async progress(more = 20) {
      const target = this.count + more
      await until(`${more} more commit`, () => this.count >= target)
    },
    /** A lost commit would give some count twice, and a doubled one would skip a count. */
    async finish() {
      isRunning = false
      await Promise.all(callers)
      expect(this.count).toBeGreaterThan(0)
      for (const [which, seen] of results.entries()) {
        expect(seen.sort((a, b) => a - b)).toEqual(seen.map((_, index) => index + 1))
        expect(await ledgers[0].contract('tally').count({ key: keys[which] })).toBe(seen.length)
      }
    },
  }
}
