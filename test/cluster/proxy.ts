import { once } from 'node:events'
import { connect, createServer, type AddressInfo, type Socket } from 'node:net'

export type Proxy = Awaited<ReturnType<typeof startProxy>>

/** A TCP relay to a port on loopback. While it is cut, bytes vanish in both directions and nobody is told. */
export async function startProxy(targetPort: number) {
  const sockets = new Set<Socket>()
  const spoiled = new WeakSet<Socket>()
  const writes = { toTarget: 0, fromTarget: 0 }
  let isCut = false
  let alter: ((chunk: Buffer) => Buffer) | undefined

  const server = createServer({ noDelay: true }, (near) => {
    const far = connect({ port: targetPort, host: '127.0.0.1', noDelay: true })
    const relay = (from: Socket, to: Socket, direction: keyof typeof writes) => {
      sockets.add(from)
      from.on('data', (chunk) => {
        writes[direction]++
        if (isCut) spoiled.add(near)
        else to.write(alter?.(chunk) ?? chunk)
      })
      from.on('error', () => {})
      from.on('close', () => {
        sockets.delete(from)
        if (isCut) spoiled.add(near).add(far)
        else to.destroy()
      })
    }
    relay(near, far, 'toTarget')
    relay(far, near, 'fromTarget')
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')

  return {
    address: `/ip4/127.0.0.1/tcp/${(server.address() as AddressInfo).port}`,
    writes,
    cut: () => void (isCut = true),
    /** A connection that lost bytes cannot go on, so it is closed. */
    heal() {
      isCut = false
      for (const socket of sockets) if (spoiled.has(socket)) socket.destroy()
    },
    alter: (change: typeof alter) => void (alter = change),
    close() {
      server.close()
      for (const socket of sockets) socket.destroy()
    },
  }
}

export const portOf = (address: string) => Number(address.split('/').at(-1))
