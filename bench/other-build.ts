/** The process that runs this benchmark's rows on another build's nodes and SDK. */
import assert from 'node:assert/strict'
import { readdirSync } from 'node:fs'
import type { Row, Settings } from './harness/bench.js'
import { serve } from './harness/remote.js'
import { Runner } from './harness/runner.js'

// File by file, since some import what the other build lacks.
const folder = new URL('rows/', import.meta.url)
const files = await Promise.allSettled(readdirSync(folder).map((file) => import(new URL(file, folder).href)))
const rows = files.flatMap((file) => (file.status === 'fulfilled' ? Object.values<Row>(file.value).flat() : []))

let runner: Runner

const methods = {
  begin: (settings: Settings): void => void (runner = new Runner(settings)),
  async takeTurn(name: string) {
    const row = rows.find((one) => one.name === name)
    assert(row, `the row ${name} needs something that the other build lacks`)
    const figures = await runner.measure(row)
    await runner.standAside()
    return figures
  },
  finish: (): Promise<void> => runner.finish(),
}

export type OtherBuild = typeof methods

serve(methods)
