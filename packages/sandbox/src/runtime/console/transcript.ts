/**
 * Finds out what contracts print. In the run that counts, `console` looks at nothing. A call that used it is then run a
 * second time, in a copy of the program that prints, on the answers that the first run got and on fuel of its own.
 */
import { Entry, FAILED, isFact } from '@psephos/contract/calls'
import { hashHex, UNDEFINED_TEXT } from '@psephos/core'
import { Suspension } from '@psephos/protocol'
import { LRUCache } from 'lru-cache'
import { createFuel, EngineOp, type Host } from '../../engine/index.js'
import type { Loaded } from '../code/programs.js'
import { CONSOLE_LIMITS, formatShapes } from './format.js'
import { PRINT_OP } from './printing.js'

export interface ConsoleLine {
  readonly contract: string
  /** The method of `console`. */
  method: string
  text: string
}

/** Gets what one run of a transaction or query printed, or one member's vote on it. */
export type OnConsole = (id: string, lines: readonly ConsoleLine[]) => void

/** What a guest was told, and where it logged, in order. */
type Step = string | undefined | ConsoleLine

const REPLAY_FUEL = 500_000_000
const NOT_ASKED = FAILED + JSON.stringify(['NOT_AVAILABLE', 'the first run did not ask for this', UNDEFINED_TEXT])
const REMEMBERED_RUNS = 50_000

/** Whatever goes wrong in here costs only the lines that are left. */
function replay({ printing }: Loaded, input: string, host: Host): void {
  try {
    printing?.().call(input, host, createFuel(REPLAY_FUEL))
  } catch {
    // That is also how a replay ends once it has printed all.
  }
}

function fillIn(loaded: Loaded, input: string, steps: readonly Step[], facts: Host): void {
  const end = steps.findLastIndex((step) => typeof step === 'object') + 1
  let at = 0
  replay(loaded, input, (op, a, b) => {
    if (isFact(op)) return facts(op, a, b)
    const step = steps[at]
    // A getter of a value that is being printed may ask for anything.
    if (typeof step === 'object' && op !== PRINT_OP) return NOT_ASKED
    if (typeof step === 'object') Object.assign(step, { method: a, text: formatShapes(a, b) })
    if (++at === end) throw new Error('all is printed')
    return typeof step === 'object' ? undefined : step
  })
}

export class Transcript {
  #lines: ConsoleLine[] = []
  #replays: (() => void)[] = []

  constructor(
    private readonly id: string,
    private readonly onConsole: OnConsole,
  ) {}

  /** Reports what `work` printed, unless it is suspended, and so will run again. */
  around<T>(work: () => T): T {
    try {
      return work()
    } catch (error) {
      if (error instanceof Suspension) [this.#lines, this.#replays] = [[], []]
      throw error
    } finally {
      for (const fill of this.#replays.splice(0)) fill()
      const lines = this.#lines.splice(0).filter(({ text }) => text !== '')
      if (lines.length > 0) this.onConsole(this.id, lines)
    }
  }

  /** A host for one call, which notes what `host` answers. Code outside the sandbox gives its text as it logs. */
  watch(loaded: Loaded, input: string, host: Host): Host {
    const contract = loaded.manifest.name
    const steps: Step[] = []
    let hasLogged = false
    return (op, a, b) => {
      if (op !== EngineOp.log) {
        const answer = host(op, a, b)
        if (loaded.printing && !isFact(op)) steps.push(answer)
        return answer
      }
      const lines = this.#lines
      if (lines.length === CONSOLE_LIMITS.lines) {
        lines.push({ contract, method: 'warn', text: `(only the first ${CONSOLE_LIMITS.lines} lines are shown)` })
      }
      if (lines.length > CONSOLE_LIMITS.lines) return undefined
      const line = { contract, method: a || 'log', text: a ? b : '(a value that cannot be shown)' }
      lines.push(line)
      steps.push(line)
      if (!hasLogged) this.#replays.push(() => fillIn(loaded, input, steps, host))
      hasLogged = true
    }
  }
}

/** What a file's top level prints. */
export function printedOnLoad(loaded: Loaded): ConsoleLine[] {
  const lines: ConsoleLine[] = []
  replay(loaded, `${Entry.describe}0`, (op, method, shapes) => {
    if (op === PRINT_OP) lines.push({ contract: loaded.manifest.name, method, text: formatShapes(method, shapes) })
    return undefined
  })
  return lines.filter(({ text }) => text !== '').slice(0, CONSOLE_LIMITS.lines)
}

/** Every member runs a call, and some run it again. This passes on the first run, and any that prints something else. */
export function withoutRepeats(print: (line: ConsoleLine) => void): OnConsole {
  const seen = new LRUCache<string, true>({ max: REMEMBERED_RUNS })
  return (id, lines) => {
    const key = hashHex(JSON.stringify([id, lines]))
    if (!seen.has(key)) lines.forEach((line) => print(line))
    seen.set(key, true)
  }
}
