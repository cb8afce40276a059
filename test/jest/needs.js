import { describe, test } from '@jest/globals'
import { needsEveryTool, TOOLS } from '../../scripts/tools/find.js'

/** Jest's `test` and `describe`, or if `isMet` is false, ones that skip and put the cause where skipped.js finds it. */
export function skippedUnless(isMet, need) {
  const skipping =
    ({ skip }) =>
    (name, ...rest) =>
      skip(`${name} [needs ${need}]`, ...rest)
  return isMet ? { test, describe } : { test: skipping(test), describe: skipping(describe) }
}

/** `needs('openssl').test(…)`, for names in TOOLS. */
export const needs = (...tools) =>
  skippedUnless(tools.every((tool) => TOOLS[tool]()) || needsEveryTool(), tools.join(', '))
