import { existsSync, realpathSync, unwatchFile, watchFile } from 'node:fs'
import { dirname, resolve } from 'node:path'
import { BuildError, type Artifact, type Built } from '@psephos/sandbox'
import { buildAll, withoutTests } from '../governance/artifacts.js'

/** Polling sees a file however an editor replaces it, and on any kind of file system. */
const POLL_MS = 200

export interface DevBuilt extends Built {
  /** Those that it was given for. Undefined stands for every one. */
  shards: (string | undefined)[]
}

export function artifactsFor(shard: string, built: readonly DevBuilt[]): Artifact[] {
  return built.filter(({ shards }) => shards.some((name = shard) => name === shard)).map(({ artifact }) => artifact)
}

/** `bonds=bonds.ts` is a file for one shard. */
function splitShard(given: string): { shard?: string; file: string } {
  const [, shard, file] = /^([a-z][a-z0-9-]*)=(.+)$/.exec(given) ?? []
  return file && !existsSync(given) ? { shard, file } : { file: given }
}

/** The contract files that `psephos dev` was given, with the files that they import. */
export class ContractFiles {
  readonly #given: { shard?: string; file: string }[]
  readonly #files: string[]
  readonly #sources = new Set<string>()
  #onChange: (() => void) | undefined
  #isStale = false

  constructor(files: readonly string[]) {
    this.#given = files.map(splitShard)
    this.#files = withoutTests(this.#given.map(({ file }) => file))
  }

  async build(): Promise<DevBuilt[]> {
    const built = this.#files.length > 0 ? await buildAll(this.#files).catch((error) => this.#followMistake(error)) : []
    built.forEach(({ artifact }, index) => {
      const file = realpathSync(this.#files[index]!)
      for (const source of [file, ...Object.keys(artifact.sources)]) this.#follow(resolve(dirname(file), source))
    })
    const shardsOf = (index: number) =>
      this.#given.filter(({ file }) => file === this.#files[index]).map(({ shard }) => shard)
    return built.map((each, index) => ({ ...each, shards: shardsOf(index) }))
  }

  /** Calls `rebuild` after each save since the first build, and never while an earlier call runs. */
  watch(rebuild: () => Promise<void>): void {
    let isBusy = false
    this.#onChange = async () => {
      if (isBusy) return
      for (isBusy = true; this.#isStale; await rebuild()) this.#isStale = false
      isBusy = false
    }
    this.#onChange()
  }

  close(): void {
    this.#isStale = false
    for (const source of this.#sources) unwatchFile(source)
  }

  /** The mistake may be in a file that no good build has read, or in an import of one that is yet to be written. */
  #followMistake(error: unknown): never {
    if (error instanceof BuildError) error.files.forEach((file) => this.#follow(file))
    throw error
  }

  #follow(source: string): void {
    if (this.#sources.has(source)) return
    this.#sources.add(source)
    watchFile(source, { interval: POLL_MS, persistent: false }, () => {
      this.#isStale = true
      this.#onChange?.()
    })
  }
}
