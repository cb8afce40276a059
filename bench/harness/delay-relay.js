// A process that relays TCP to ports on loopback, and holds every byte for the same time in each direction.
// Usage: delay-relay.js DELAY_MS PORT…   It sends its parent the port that stands for each.
import { once } from 'node:events'
import { connect, createServer } from 'node:net'

const [delayMs, ...targets] = process.argv.slice(2).map(Number)
/** Timers are good to a millisecond or so. The rest of a wait is short naps, with the sockets read between them. */
const TIMER_ERROR_MS = 1.5
const NAP_MS = 0.1
const never = new Int32Array(new SharedArrayBuffer(4))

/** One delay for all keeps this in order of due time. */
const held = []

function release() {
  while (held[0]?.dueMs <= performance.now()) held.shift().deliver()
  if (held.length === 0) return
  const waitMs = held[0].dueMs - performance.now()
  if (waitMs > 1 + TIMER_ERROR_MS) return void setTimeout(release, waitMs - TIMER_ERROR_MS)
  Atomics.wait(never, 0, 0, Math.min(waitMs, NAP_MS))
  setImmediate(release)
}

function hold(deliver) {
  if (held.push({ dueMs: performance.now() + delayMs, deliver }) === 1) release()
}

function relay(from, to) {
  from.on('data', (chunk) => hold(() => to.write(chunk)))
  from.on('close', () => hold(() => to.destroy()))
  from.on('error', () => {})
}

async function listenFor(port) {
  const server = createServer({ noDelay: true }, (near) => {
    const far = connect({ port, host: '127.0.0.1', noDelay: true })
    relay(near, far)
    relay(far, near)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return server.address().port
}

process.on('disconnect', () => process.exit())
process.send(await Promise.all(targets.map(listenFor)))
