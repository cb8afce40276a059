import { fork } from 'node:child_process'
import { once } from 'node:events'
import { connect, createServer, type AddressInfo } from 'node:net'
import { median } from '../report/statistics.js'
import { adopt, end, nextMessage } from './children.js'

export interface Delay {
  /** The port that stands for each of those given. */
  readonly ports: number[]
  /** The median of echoes through the same relay, at the mean delay. */
  readonly roundTripMs: number
  close(): Promise<void>
}

const ECHOES = 15

export async function startDelay(delayMs: number, isUneven: boolean, targets: number[]): Promise<Delay> {
  const echo = createServer({ noDelay: true }, (socket) => socket.pipe(socket))
  await once(echo.listen(0, '127.0.0.1'), 'listening')
  const args = [delayMs, Number(isUneven), (echo.address() as AddressInfo).port, ...targets].map(String)
  const child = adopt(fork(new URL('delay-relay.js', import.meta.url), args, { execArgv: [] }))
  const [echoPort, ...ports] = await nextMessage<number[]>(child, 'the delay relay')

  const socket = connect({ port: echoPort!, host: '127.0.0.1', noDelay: true })
  const timesMs: number[] = []
  while (timesMs.length < ECHOES) {
    const startMs = performance.now()
    socket.write('.')
    await once(socket, 'data')
    timesMs.push(performance.now() - startMs)
  }
  socket.destroy()
  echo.close()
  return { ports, roundTripMs: median(timesMs), close: () => end(child) }
}
