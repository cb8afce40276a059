import { realpathSync, unwatchFile, watchFile } from 'node:fs'
import { dirname, resolve } from 'node:path'
import { BuildError, type Built } from '@psephos/sandbox'
import { buildAll, withoutTests } from '../governance/artifacts.js'

/** Polling sees a file however an editor replaces it, and on any kind of file system. */
const POLL_MS = 200

/** The contract files that `psephos dev` was given, with the files that they import. */
export class ContractFiles {
  readonly #files: string[]
  readonly #sources = new Set<string>()
  #onChange: (() => void) | undefined
  #isStale = false

  constructor(files: readonly string[]) {
    this.#files = withoutTests(files)
  }

  async build(): Promise<Built[]> {
    const built = this.#files.length > 0 ? await buildAll(this.#files).catch((error) => this.#followMistake(error)) : []
    built.forEach(({ artifact }, index) => {
      const file = realpathSync(this.#files[index]!)
      for (const source of [file, ...Object.keys(artifact.sources)]) this.#follow(resolve(dirname(file), source))
    })
    return built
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
