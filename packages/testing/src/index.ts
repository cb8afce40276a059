import type { TestLedgerOptions, TestShardOptions } from './options.js'
import { TestLedger } from './test-ledger.js'

export type { TestClock } from './test-clock.js'
export type { Code } from './code.js'
export type { LogLine } from './network.js'
export type { TestEvent } from './test-ledger.js'
export type { TestLedger, TestLedgerOptions, TestShardOptions }

/** Starts a consortium in this process: the real replicas, sandbox and SDK, with memory for disks and links. */
export function testLedger(options: TestLedgerOptions = {}): Promise<TestLedger> {
  return TestLedger.start(options)
}
