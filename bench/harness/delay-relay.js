// A process that relays TCP to ports on loopback, and holds a link's bytes for the same time in each direction.
// Usage: delay-relay.js DELAY_MS IS_UNEVEN ECHO_PORT PORT…   It sends its parent the port that stands for each.
import { once } from 'node:events'
import { connect, createServer } from 'node:net'

const [meanDelayMs, isUneven, ...targets] = process.argv.slice(2).map(Number)
/** Timers are good to a millisecond or so. The rest of a wait is short naps, with the sockets read between them. */
const TIMER_ERROR_MS = 1.5
const NAP_MS = 0.1
const never = new Int32Array(new SharedArrayBuffer(4))

/** In order of due time. */
const held = []
/** Set while the first of them is far enough off to wait for by a timer. */
let timer

function release() {
  while (held[0]?.dueMs <= performance.now()) held.shift().deliver()
  if (held.length === 0) return
  const waitMs = held[0].dueMs - performance.now()
  if (waitMs > 1 + TIMER_ERROR_MS) return void (timer = setTimeout(release, waitMs - TIMER_ERROR_MS))
  timer = undefined
  Atomics.wait(never, 0, 0, Math.min(waitMs, NAP_MS))
  setImmediate(release)
}

function hold(delayMs, deliver) {
  const dueMs = performance.now() + delayMs
  const place = held.findLastIndex((other) => other.dueMs <= dueMs) + 1
  held.splice(place, 0, { dueMs, deliver })
  if (held.length > 1 && (place > 0 || !timer)) return
  clearTimeout(timer)
  release()
}

function relay(delayMs, from, to) {
  from.on('data', (chunk) => hold(delayMs, () => to.write(chunk)))
  from.on('close', () => hold(delayMs, () => to.destroy()))
  from.on('error', () => {})
}

async function listenFor(port, index) {
  const server = createServer({ noDelay: true }, (near) => {
    const far = connect({ port, host: '127.0.0.1', noDelay: true })
    const delayMs = isUneven && index > 0 ? -meanDelayMs * Math.log(1 - Math.random()) : meanDelayMs
    relay(delayMs, near, far)
    relay(delayMs, far, near)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return server.address().port
}

process.on('disconnect', () => process.exit())
process.send(await Promise.all(targets.map(listenFor)))
