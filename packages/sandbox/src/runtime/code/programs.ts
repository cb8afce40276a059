import { Entry, Fact, FAILED } from '@psephos/contract/calls'
import { decodeValue, InvalidValue, stateKeyOf, type Hex, type Manifest } from '@psephos/core'
import type { StateReader } from '@psephos/protocol'
import { LRUCache } from 'lru-cache'
import { locate } from '../../build/locate.js'
import { LoadError, type CallFailure, type Engine, type Location, type Program } from '../../engine/index.js'
import { withPrinting } from '../console/printing.js'
import { refusal, type Failed } from '../failed.js'
import { asArtifact, type Artifact } from './artifact.js'
import { parseManifest } from './manifest.js'

export const REGISTRY = '_registry'

export function codeKey(code: Hex): string {
  return stateKeyOf(REGISTRY, 'code', code)
}

export interface Loaded {
  readonly code: Hex
  readonly program: Program
  readonly manifest: Manifest
  readonly map: string
  readonly sizeBytes: number
  /** The same code with a `console` that prints, if it has a use for one. It is loaded when first asked for. */
  readonly printing: (() => Program) | undefined
}

const CACHE_BYTES = 64 * 1024 * 1024

/** Adds the author's own file and line, if the stack reaches one. */
export function located(message: string, [place]: readonly Location[]): string {
  return place ? `${message} (${place.file}:${place.line})` : message
}

function invalidCode(problem: string): Failed {
  return refusal('INVALID_CODE', problem)
}

function unloadable(failure: CallFailure, map: string): Failed {
  if (failure.kind === 'stopped') return invalidCode(`loading the code exceeded the ${failure.reason} limit`)
  return invalidCode(located(failure.error.message, locate(failure.error.stack, map)))
}

/** Loaded code, by hash. Loading is a pure function of the artifact, so the cache never shows in a result. */
export class Programs {
  readonly #cache = new LRUCache<Hex, Loaded>({
    max: 1024,
    maxSize: CACHE_BYTES,
    sizeCalculation: ({ sizeBytes }) => sizeBytes,
  })

  constructor(private readonly engine: Engine) {}

  /** For a hash that a contract's record names, and which is therefore stored. */
  deployed(code: Hex, state: StateReader): Loaded {
    return this.#cache.get(code) ?? this.load(code, asArtifact(decodeValue(state.content(codeKey(code))!)))
  }

  /** @throws Failed */
  load(code: Hex, artifact: Artifact): Loaded {
    const loaded = this.#cache.get(code) ?? this.#evaluate(code, artifact)
    this.#cache.set(code, loaded)
    return loaded
  }

  #evaluate(code: Hex, { code: script, map }: Artifact): Loaded {
    try {
      const program = this.engine.load(script)
      const result = program.callAlone(`${Entry.describe}0`, (op) => {
        if (op === Fact.name) return undefined
        throw invalidCode('the code used the ledger while it was describing itself')
      })
      if (result.kind !== 'returned') throw unloadable(result, map)
      if (result.output[0] === FAILED) throw invalidCode('the code failed while it was describing itself')
      const printing = withPrinting(this.engine, script)
      const sizeBytes = program.sizeBytes + map.length + (printing ? script.length : 0)
      return { code, program, map, sizeBytes, manifest: parseManifest(result.output), printing }
    } catch (error) {
      if (error instanceof LoadError) throw unloadable(error.failure, map)
      throw error instanceof InvalidValue ? invalidCode(error.message) : error
    }
  }
}
