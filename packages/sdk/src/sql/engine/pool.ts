import { SQL_LIMITS } from '../limits.js'
import { Engine } from './engine.js'

const idle: Engine[] = []
const waiting = new Set<() => void>()
let busy = 0
const CHECK_MS = 50

/** A statement keeps its instance while it waits for rows, so those that run together each have their own. */
export async function withEngine<T>(check: () => void, use: (engine: Engine) => Promise<T>): Promise<T> {
  if (busy < SQL_LIMITS.engines) busy++
  else await turn(check)
  let engine: Engine | undefined
  try {
    check()
    return await use((engine = idle.pop() ?? (await Engine.create())))
  } finally {
    if (engine?.isWorthKeeping) idle.push(engine)
    const [next] = waiting
    if (next) next()
    else busy--
  }
}

function turn(check: () => void): Promise<void> {
  return new Promise((resolve, reject) => {
    const leave = (): void => (waiting.delete(begin), clearInterval(timer))
    const begin = (): void => (leave(), resolve())
    const timer = setInterval(() => {
      try {
        check()
      } catch (error) {
        leave()
        reject(error)
      }
    }, CHECK_MS)
    waiting.add(begin)
  })
}
