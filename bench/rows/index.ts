import type { Row } from '../harness/bench.js'
import { BREADTH_ROWS } from './breadth.js'
import { CONTENTION_ROWS } from './contention.js'
import { CONTRACT_ROWS } from './contracts.js'
import { FAULT_ROWS } from './faults.js'
import { FURTHER_ROWS } from './further.js'
import { GROWTH_ROWS } from './growth.js'
import { IMPORT_ROW } from './import.js'
import { LEDGER_ROWS } from './ledger.js'
import { MEMORY_ROWS } from './memory.js'
import { MIRROR_ROW } from './mirror.js'
import { OPERATIONS_ROWS } from './operations.js'
import { OVERLOAD_ROWS } from './overload.js'
import { PAPER_ROWS } from './papers.js'
import { POLICY_ROWS } from './policy.js'
import { READ_ROWS } from './reads.js'
import { SHARD_ROWS } from './shards.js'
import { SOAK_ROW } from './soak.js'
import { SQL_ROWS } from './sql.js'
import { TOOL_ROWS } from './tools.js'
import { COMPARED_ROWS } from './transfers.js'

/** A group's name stands for its rows. */
export const GROUPS: Record<string, readonly Row[]> = {
  compared: COMPARED_ROWS,
  further: FURTHER_ROWS,
  overload: OVERLOAD_ROWS,
  tools: TOOL_ROWS,
  data: [IMPORT_ROW, MIRROR_ROW],
  faults: FAULT_ROWS,
  policy: POLICY_ROWS,
  contracts: CONTRACT_ROWS,
  reads: READ_ROWS,
  sql: SQL_ROWS,
  contention: CONTENTION_ROWS,
  papers: PAPER_ROWS,
  growth: GROWTH_ROWS,
  shards: SHARD_ROWS,
  ledger: LEDGER_ROWS,
  memory: [...MEMORY_ROWS, SOAK_ROW],
  breadth: BREADTH_ROWS,
  operations: OPERATIONS_ROWS,
}

export const ROWS = Object.values(GROUPS).flat()
