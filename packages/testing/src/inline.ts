/** A definition that is no file's default export cannot be bundled, so it runs as it is, outside the sandbox. */
import type { AnyContract, Policy } from '@psephos/contract'
import { start } from '@psephos/contract/guest'
import { createCatalog, createEngine, type Artifact, type CallResult, type Catalog, type Host } from '@psephos/sandbox'

export type Definition = AnyContract | Policy

const NO_MAP = JSON.stringify({ version: 3, sources: [], names: [], mappings: '' })

const definitions = new Map<string, Definition>()
/** The host of the innermost call. */
let current: Host

export function inlineArtifact(definition: Definition): Artifact {
  const code = `// inline ${definitions.size}`
  definitions.set(code, definition)
  return { format: 1, code, map: NO_MAP, sources: {} }
}

/** Each call gets a context of its own, as it does from the sandbox's snapshot. */
function entryOf(definition: Definition): (input: string) => string {
  let entry!: (input: string) => string
  start(definition, { host: (op, a = '', b = '') => current(op, `${a}`, b), register: (handler) => (entry = handler) })
  return entry
}

function callInline(definition: Definition, input: string, host: Host): CallResult {
  const outer = current
  let unwinding: { error: unknown } | undefined
  // What the host throws must reach the replica, even if the contract catches it.
  current = (op, a, b) => {
    try {
      if (!unwinding) return host(op, a, b)
    } catch (error) {
      unwinding = { error }
    }
    throw unwinding.error
  }
  let result: CallResult
  try {
    result = { kind: 'returned', output: entryOf(definition)(input), fuelUsed: 0 }
  } catch (thrown) {
    const { name = 'Error', message = String(thrown) } = Object(thrown) as Partial<Error>
    result = { kind: 'threw', error: { name, message, stack: '' }, fuelUsed: 0 }
  }
  current = outer
  if (unwinding) throw unwinding.error
  return result
}

async function openCatalog(): Promise<Catalog> {
  const sandbox = await createEngine()
  return createCatalog({
    version: sandbox.version,
    load(code) {
      const definition = definitions.get(code)
      if (!definition) return sandbox.load(code)
      const call = (input: string, host: Host) => callInline(definition, input, host)
      return { sizeBytes: 1, call, callAlone: call }
    },
  })
}

let catalog: Promise<Catalog> | undefined

/** Loaded code is a pure function of its hash, so every replica of every test can share it. */
export function sharedCatalog(): Promise<Catalog> {
  return (catalog ??= openCatalog())
}
