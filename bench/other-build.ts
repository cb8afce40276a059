/** The process that runs this benchmark's rows on another build's nodes and SDK. */
import type { Settings } from './harness/bench.js'
import { serve } from './harness/remote.js'
import { Runner } from './harness/runner.js'
import { ROWS } from './rows/index.js'

let runner: Runner

const methods = {
  begin: (settings: Settings): void => void (runner = new Runner(settings)),
  async takeTurn(name: string) {
    const figures = await runner.measure(ROWS.find((row) => row.name === name)!)
    await runner.standAside()
    return figures
  },
  finish: (): Promise<void> => runner.finish(),
}

export type OtherBuild = typeof methods

serve(methods)
