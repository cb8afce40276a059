import { expect, test } from '@jest/globals'
import { hashHex, LIMITS } from '@psephos/core'
import { createEngine } from '../src/engine/index.js'
import { EXECUTION_VERSIONS } from '../src/runtime/execution-version.js'
import { HOST_COSTS, RUNTIME_LIMITS } from '../src/runtime/limits.js'

// Replicas whose interpreter, limits or prices differ may reach different results. Once a version is released, a
// change to any of them needs a new one.
const FINGERPRINTS = { 2: '81a2cc6def5d9d575986389b9f37092e1abf3146438976104a551cd82a28c32c' }

test('the latest execution version names this interpreter, these limits and these prices', async () => {
  const { version } = await createEngine()
  const rules = [version, RUNTIME_LIMITS, HOST_COSTS, LIMITS.effectsLength, LIMITS.keyLength, LIMITS.scans]
  expect(hashHex(JSON.stringify(rules))).toBe(FINGERPRINTS[EXECUTION_VERSIONS.at(-1)])
})
