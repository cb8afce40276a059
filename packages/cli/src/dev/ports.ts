import { randomInt } from 'node:crypto'
import { createServer } from 'node:net'
import { UsageError } from '../frame/command.js'

function isFree(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const server = createServer()
    server.once('error', () => resolve(false))
    server.listen(port, '127.0.0.1', () => server.close(() => resolve(true)))
  })
}

/**
 * `count` ports on loopback: from `first` up if it is given, and otherwise those of last time where they are free. New
 * ones lie below the range from which systems number outgoing connections, so none is taken while its node is down.
 */
export async function choosePorts(count: number, first?: number, earlier: readonly number[] = []): Promise<number[]> {
  const ports: number[] = []
  for (let index = 0; index < count; index++) {
    let port = first === undefined ? earlier[index] : first + index
    while (!port || ports.includes(port) || !(await isFree(port))) {
      if (first !== undefined) {
        const needed = `${first} to ${first + count - 1}`
        throw new UsageError(`port ${port} is in use, and ${needed} are needed: give another --port`, 'PORT_IN_USE')
      }
      port = randomInt(10_000, 32_000)
    }
    ports.push(port)
  }
  return ports
}
