import { realpathSync, unwatchFile, watchFile } from 'node:fs'
import { dirname, resolve } from 'node:path'
import { buildContract, type Built } from '@psephos/sandbox'
import { UsageError } from '../frame/command.js'

/** Polling sees a file however an editor replaces it, and on any kind of file system. */
const POLL_MS = 200

/** The contract files that `psephos dev` was given, with the files that they import. */
export class ContractFiles {
  readonly #files: string[]
  readonly #sources = new Set<string>()
  #onChange: (() => void) | undefined
  #isStale = false

  /** A shell's `contracts/*.ts` also finds tests and declarations. */
  constructor(files: readonly string[]) {
    this.#files = [...new Set(files)].filter((file) => !/\.(test|spec|d)\.[cm]?[jt]s$/.test(file))
  }

  async build(): Promise<Built[]> {
    const results = await Promise.allSettled(this.#files.map((file) => buildContract(file)))
    const fileByName = new Map<string, string>()
    return results.map((result, index) => {
      if (result.status === 'rejected') throw result.reason
      const file = this.#files[index]!
      const { manifest, artifact } = result.value
      const other = fileByName.get(manifest.name)
      if (other) throw new UsageError(`${other} and ${file} are both named ${manifest.name}: rename one`)
      fileByName.set(manifest.name, file)
      for (const source of Object.keys(artifact.sources)) this.#follow(resolve(dirname(realpathSync(file)), source))
      return result.value
    })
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

  #follow(source: string): void {
    if (this.#sources.has(source)) return
    this.#sources.add(source)
    watchFile(source, { interval: POLL_MS, persistent: false }, () => {
      this.#isStale = true
      this.#onChange?.()
    })
  }
}
