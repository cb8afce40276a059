import { relative, sep } from 'node:path'
import Sequencer from '@jest/test-sequencer'

/** The longest files of `npm test`, longest first. A fresh clone has no timings, and Jest would guess by size. */
const LONGEST = [
  'test/simulator/simulator',
  'test/network/calls',
  'test/sdk/sdk',
  'test/explorer/pages',
  'contracts/test/consortium',
  'test/simulator/scenarios',
  'packages/sandbox/test/runtime/upgrade',
].map((name) => `${name}.test.ts`)

/** The files that only CI runs come first, then the longest, then the others that start processes. */
function rankOf({ path, context }) {
  const name = relative(context.config.rootDir, path).replaceAll(sep, '/')
  if (name.endsWith('.ci.test.ts')) return -1
  if (LONGEST.includes(name)) return LONGEST.indexOf(name)
  return LONGEST.length + (name.startsWith('test/') ? 0 : 1)
}

/** Starts long files first, so that short ones fill the end. */
export default class extends Sequencer {
  sort(tests) {
    return super.sort(tests).sort((a, b) => rankOf(a) - rankOf(b))
  }
}
