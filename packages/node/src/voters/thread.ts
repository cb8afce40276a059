/** The thread in which one voter's module runs. */
import { setImmediate as nextTurn } from 'node:timers/promises'
import { pathToFileURL } from 'node:url'
import { inspect } from 'node:util'
import { parentPort, workerData } from 'node:worker_threads'
import type { Voter } from '@psephos/contract'
import type { FromThread, ToThread } from './messages.js'

const post = (message: FromThread): void => parentPort!.postMessage(message)
const aborters = new Map<number, AbortController>()

/** What was thrown may be anything, and only a plain error is sure to cross to another thread. */
function errorOf(thrown: unknown): Error {
  return Object.assign(new Error(thrown instanceof Error ? thrown.message : inspect(thrown)), {
    stack: inspect(thrown),
  })
}

async function answer(voter: Voter, { call, tx, ctx }: ToThread & { type: 'check' }): Promise<void> {
  const aborter = new AbortController()
  aborters.set(call, aborter)
  try {
    const vote = await voter.check(tx, { ...ctx, signal: aborter.signal })
    // A promise that the check left rejected is reported first, and so rejects this very call.
    await nextTurn()
    post({ type: 'answered', call, vote: vote?.kind === 'reject' ? { ...vote, private: copyOf(vote.private) } : vote })
  } catch (thrown) {
    post({ type: 'threw', call, error: errorOf(thrown) })
  } finally {
    aborters.delete(call)
  }
}

function copyOf(value: unknown): unknown {
  try {
    return structuredClone(value)
  } catch {
    return inspect(value)
  }
}

function abort(call: number): void {
  aborters.get(call)?.abort()
  aborters.delete(call)
  // The check may never end. This tells the node that the thread is not stuck.
  post({ type: 'threw', call, error: new Error('aborted') })
}

async function load(path: string): Promise<FromThread> {
  const voter = (await import(pathToFileURL(path).href)).default as Voter | undefined
  if (
    typeof voter?.check !== 'function' ||
    !Array.isArray(voter.governs) ||
    !voter.governs.length ||
    !voter.timeoutMs
  ) {
    return { type: 'unloadable', problem: 'must say: export default defineVoter({ … })' }
  }
  parentPort!.on('message', (message: ToThread) =>
    message.type === 'check' ? void answer(voter, message) : abort(message.call),
  )
  await nextTurn()
  const { name, governs, timeoutMs } = voter
  return { type: 'loaded', definition: { name, governs: governs.map(String), timeoutMs } }
}

for (const event of ['uncaughtException', 'unhandledRejection']) {
  process.on(event, (thrown) => post({ type: 'strayed', error: errorOf(thrown) }))
}
void load(workerData).then(post, (thrown) =>
  post({ type: 'unloadable', problem: `does not load: ${errorOf(thrown).message}` }),
)
