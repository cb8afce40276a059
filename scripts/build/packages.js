import { root } from '../root.js'

const SDK = { index: 'packages/sdk/src/index.ts' }
const BROWSER = { browser: 'packages/sdk/src/browser.ts' }

/** The two published packages. Each entry becomes dist/NAME.js and dist/types/NAME.d.ts. */
export const PACKAGES = [
  {
    folder: root,
    node: {
      ...SDK,
      contract: 'packages/contract/src/index.ts',
      policies: 'contracts/policies/index.ts',
      testing: 'packages/testing/src/index.ts',
    },
    commands: {
      cli: 'packages/cli/src/main.ts',
      'signature-thread': 'packages/node/src/signatures/thread.ts',
      // Not exported: the benchmark needs it from the same build as its ledgers.
      unattended: 'packages/sdk/src/governance/unattended.ts',
      'voter-thread': 'packages/node/src/voters/thread.ts',
    },
    browser: BROWSER,
  },
  { folder: `${root}packages/sdk/`, node: SDK, commands: {}, browser: BROWSER },
]
