/** Runs a definition as it is, outside the sandbox: for a debugger, or as it is no file's default export. */
import path from 'node:path'
import type { AnyContract, Policy } from '@psephos/contract'
import { start, type GuestEngine } from '@psephos/contract/guest'
import {
  createCatalog,
  createEngine,
  EngineOp,
  WORK_LEFT_WAITING,
  type Artifact,
  type CallResult,
  type Catalog,
  type Host,
  type Location,
} from '@psephos/sandbox'
import { withConsole } from './console.js'
import { ownFrames } from './frames.js'
import { parse, trade } from './inline-values.js'
import { watchPromises } from './promises.js'

export type Definition = AnyContract | Policy

const NO_MAP = JSON.stringify({ version: 3, sources: [], names: [], mappings: '' })

const definitions = new Map<string, Definition>()
const codes = new WeakMap<Definition, string>()
/** The innermost call. */
let current: InlineCall | undefined

export function inlineArtifact(definition: Definition): Artifact {
  const code = codes.get(definition) ?? `// inline ${definitions.size}`
  codes.set(definition, code)
  definitions.set(code, definition)
  return { format: 1, code, map: NO_MAP, sources: {} }
}

function resultOf(work: () => string): CallResult {
  try {
    return { kind: 'returned', output: work(), fuelUsed: 0 }
  } catch (thrown) {
    const { name = 'Error', message = String(thrown), stack = '' } = Object(thrown) as Partial<Error>
    return { kind: 'threw', error: { name, message, stack }, fuelUsed: 0 }
  }
}

/** The frames beyond `resultOf` are the replica's. */
function framesOf(stack: string): Location[] {
  const [inner = ''] = stack.split(`at ${resultOf.name} `)
  return ownFrames(inner).map((frame) => ({ ...frame, file: path.relative('.', frame.file) }))
}

/** Native code cannot be stopped. So the first thing that would end the call stands, and the ledger is closed to it. */
class InlineCall {
  #ending: (() => CallResult) | undefined

  constructor(private readonly host: Host) {}

  ask(op: number, a: string, b: string): string | undefined {
    if (this.#ending) throw new Error('the call has ended')
    try {
      return this.host(op, a, b)
    } catch (error) {
      this.#ending = () => {
        throw error
      }
      throw error
    }
  }

  end(work: () => string): void {
    const result = resultOf(work)
    this.#ending ??= () => result
  }

  /** Each call gets a context of its own, as it does from the sandbox's snapshot. */
  run(definition: Definition, input: string): CallResult {
    let registered!: Parameters<GuestEngine['register']>
    const { value, rejection, isWaiting } = watchPromises(() =>
      resultOf(() => {
        start(definition, {
          host(op, a, b) {
            if (!current) throw new Error(WORK_LEFT_WAITING)
            return trade(current.ask.bind(current), registered[1], op, a, b)
          },
          end: (work) => current?.end(work),
          register: (...given) => (registered = given),
        })
        return registered[0](Number(input[0]), parse(input.slice(1)))
      }),
    )
    if (this.#ending) return this.#ending()
    const message = rejection ?? (isWaiting && value.kind === 'returned' ? WORK_LEFT_WAITING : undefined)
    return message === undefined ? value : { kind: 'threw', error: { name: 'Error', message, stack: '' }, fuelUsed: 0 }
  }
}

function callInline(definition: Definition, input: string, host: Host): CallResult {
  const outer = current
  try {
    const call = (current = new InlineCall(host))
    return withConsole(
      (method, text) => host(EngineOp.log, method, text),
      () => call.run(definition, input),
    )
  } finally {
    current = outer
  }
}

async function openCatalog(): Promise<Catalog> {
  const sandbox = await createEngine()
  return createCatalog({
    version: sandbox.version,
    load(code) {
      const definition = definitions.get(code)
      if (!definition) return sandbox.load(code)
      const call = (input: string, host: Host) => callInline(definition, input, host)
      return { sizeBytes: 1, call, callAlone: call, framesOf }
    },
  })
}

let catalog: Promise<Catalog> | undefined

/** Loaded code is a pure function of its hash, so every replica of every test can share it. */
export function sharedCatalog(): Promise<Catalog> {
  return (catalog ??= openCatalog())
}
