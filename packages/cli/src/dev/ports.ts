import { randomInt } from 'node:crypto'
import { createSocket } from 'node:dgram'
import { createServer } from 'node:net'
import { UsageError } from '../frame/command.js'

/** Below the range from which systems number outgoing connections, so that none takes the port of a stopped node. */
const RANGE = { from: 10_000, to: 32_000 }
const BLOCK = 100

const blockOf = (port: number): number => port - (port % BLOCK)
const leases = new Map<number, Promise<boolean>>()

/**
 * A port is free until its node listens, and again while that node is down. So that another `psephos dev` does not take
 * it then, a process leases whole blocks until it ends, by binding the UDP port of each block's first number.
 */
function lease(block: number): Promise<boolean> {
  const bind = (resolve: (isOurs: boolean) => void): void => {
    const socket = createSocket('udp4').unref()
    socket.once('error', ({ code }: NodeJS.ErrnoException) => socket.close(() => resolve(code !== 'EADDRINUSE')))
    socket.bind(block, '127.0.0.1', () => resolve(true))
  }
  if (!leases.has(block)) leases.set(block, new Promise(bind))
  return leases.get(block)!
}

async function* leasedPorts(): AsyncGenerator<number, never> {
  for (;;) {
    const block = blockOf(randomInt(RANGE.from, RANGE.to))
    if (await lease(block)) for (let port = block; port < block + BLOCK; port++) yield port
  }
}
const fresh = leasedPorts()

function isFree(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const server = createServer()
    server.once('error', () => resolve(false))
    server.listen(port, '127.0.0.1', () => server.close(() => resolve(true)))
  })
}

/** `count` ports on loopback: from `first` up if it is given, and otherwise those of last time where they are free. */
export async function choosePorts(
  count: number,
  first?: number,
  earlier: readonly number[] = [],
  taken: readonly number[] = [],
): Promise<number[]> {
  const ports: number[] = []
  for (let index = 0; index < count; index++) {
    let port = first === undefined ? earlier[index] : first + index
    if (port && !(await lease(blockOf(port))) && first === undefined) port = undefined
    while (!port || ports.includes(port) || taken.includes(port) || !(await isFree(port))) {
      if (first !== undefined) {
        const needed = `${first} to ${first + count - 1}`
        throw new UsageError(`port ${port} is in use, and ${needed} are needed: give another --port`, 'PORT_IN_USE')
      }
      port = (await fresh.next()).value
    }
    ports.push(port)
  }
  return ports
}
