import { once } from 'node:events'
import { connect, createServer, type AddressInfo, type Socket } from 'node:net'

/** Relays to ports on loopback. All that goes to any of them waits in one queue, which empties at this rate. */
export async function startUplink(targetPorts: number[], bitsPerSecond: number) {
  const sockets = new Set<Socket>()
  let freeMs = 0
  let queue = Promise.resolve()
  const sent = { bytes: 0 }

  function carry(chunk: Buffer, to: Socket) {
    sent.bytes += chunk.length
    const atMs = (freeMs = Math.max(freeMs, performance.now()) + (chunk.length * 8000) / bitsPerSecond)
    queue = queue.then(async () => {
      if (atMs > performance.now()) await new Promise((resolve) => setTimeout(resolve, atMs - performance.now()))
      to.write(chunk)
    })
  }

  const servers = targetPorts.map((port) =>
    createServer({ noDelay: true }, (near) => {
      const far = connect({ port, host: '127.0.0.1', noDelay: true })
      near.on('data', (chunk) => carry(chunk, far))
      far.pipe(near)
      for (const socket of [near, far]) {
        sockets.add(socket)
        socket.on('error', () => {}).on('close', () => [near, far].forEach((end) => end.destroy()))
      }
    }).listen(0, '127.0.0.1'),
  )
  await Promise.all(servers.map((server) => once(server, 'listening')))

  return {
    ports: servers.map((server) => (server.address() as AddressInfo).port),
    sent,
    close() {
      for (const server of servers) server.close()
      for (const socket of sockets) socket.destroy()
    },
  }
}
