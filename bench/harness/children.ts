import type { ChildProcess } from 'node:child_process'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'

/** Each with the signal that ends it. */
const children = new Map<ChildProcess, NodeJS.Signals>()
const root = mkdtempSync(join(tmpdir(), 'psephos-bench-'))

// A frozen replica cannot notice that its parent has gone. A child that has replicas of its own must live to end them.
process.on('exit', () => {
  for (const [child, signal] of children) child.kill(signal)
  rmSync(root, { recursive: true, force: true, maxRetries: 5 })
})
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1))

/** A folder that is removed when the benchmark ends. */
export const scratchFolder = (): string => mkdtempSync(join(root, 'run-'))

/** Has a child end when the benchmark does. */
export function adopt<Child extends ChildProcess>(child: Child, signal: NodeJS.Signals = 'SIGKILL'): Child {
  children.set(child, signal)
  child.once('exit', () => children.delete(child))
  return child
}

export async function end(child: ChildProcess, signal: NodeJS.Signals = 'SIGKILL'): Promise<void> {
  if (!children.has(child)) return
  await new Promise((ended) => child.once('exit', ended).kill(signal))
}

export function nextMessage<T>(child: ChildProcess, name: string): Promise<T> {
  return new Promise((resolve, reject) => {
    const ended = (): void => reject(new Error(`${name} ended unexpectedly`))
    child.once('exit', ended).once('message', (message) => {
      child.off('exit', ended)
      resolve(message as T)
    })
  })
}
