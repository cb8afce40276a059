import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'

/** Gives the test files of one run a folder to share. */
export default function makeRunFolder() {
  const folder = (process.env.PSEPHOS_TEST_RUN = mkdtempSync(join(tmpdir(), 'psephos-run-')))
  process.once('exit', () => rmSync(folder, { recursive: true, force: true }))
}
