/** SQL on the ledger (docs/sql.md). All of this folder but `load`, `types` and `columns` is loaded on first use. */
import { checkOptions } from '../calls/values.js'
import type { Caller, Wait } from '../connection/caller.js'
import { isSameShard, shardOf } from '../connection/shard.js'
import { hasCode, invalidArgument, PsephosError } from '../error.js'
import type { Draft } from '../interactive/draft.js'
import type { Drafts } from '../interactive/drafts.js'
import { askAt, askSnapshot, type Ask, type Moment } from '../interactive/reads.js'
import { Catalog, type Manifests } from './catalog.js'
import { badSql, overLimit } from './errors.js'
import { Execution, type Statement } from './execution.js'
import { SQL_LIMITS } from './limits.js'
import { parametersOf } from './parameters.js'
import { parseStatement, type Parsed } from './parse.js'
import { IndexBuilding } from './reader.js'
import { resultOf } from './results.js'
import { sourceOn, type Source } from './source.js'
import type { SqlOptions, SqlParameters, SqlResult } from './types.js'
import { Writing } from './write.js'

const manifests = new WeakMap<object, Manifests>()
/** A transaction's last write, so that no two of its statements change a row from the same value. */
const lastWrites = new WeakMap<Drafts, Promise<unknown>>()

function parseSelect(text: string): Parsed {
  const parsed = parseStatement(text)
  if (parsed.statement.type === 'SelectStmt' || parsed.isExplained) return parsed
  throw badSql('only a select can run here: to write, use tx.sql in a transaction')
}

/** For the explorer, which has one node's word and no ledger. */
export async function runOnReads(ask: Ask, text: string, signal: AbortSignal): Promise<SqlResult> {
  const parsed = parseSelect(text)
  return run({
    parsed,
    parameters: parametersOf(parsed.names, []),
    catalog: new Catalog(async (shard) => {
      if (shard !== undefined) throw badSql('this reads one shard only: name its tables as contract.table')
      return { shard, source: sourceOn(ask), remembered: new Map() }
    }),
    maxRows: SQL_LIMITS.defaultRows,
    check: checkOf(SQL_LIMITS.consoleMs, () => signal.throwIfAborted()),
    isFrugal: false,
  })
}

export async function runOnSnapshot(
  caller: Caller,
  text: string,
  parameters: SqlParameters,
  options: SqlOptions,
): Promise<SqlResult> {
  checkOptions(options, ['at', 'maxRows', 'timeoutMs', 'signal'])
  const parsed = parseSelect(text)
  const wait = caller.wait(options)
  const { at } = options
  const moment: Moment = {}
  const catalog = catalogOf(caller, wait, at === undefined, (shard) => {
    if (at === undefined) return sourceOn(askSnapshot(shard, wait, moment))
    if (shard === caller) return sourceOn(askAt(caller, wait, at))
    throw invalidArgument('at', `a height is one shard's: read ${shard.name}'s past with that shard's own ledger`)
  })
  return run(statementOf(caller, [wait], catalog, parsed, parameters, options))
}

export async function runInTransaction(
  drafts: Drafts,
  caller: Caller,
  text: string,
  parameters: SqlParameters,
  options: SqlOptions,
): Promise<SqlResult> {
  checkOptions(options, ['maxRows', 'timeoutMs', 'signal'])
  const { wait, isolation } = drafts
  const parsed = parseStatement(text)
  const own = caller.wait({ timeoutMs: Math.max(1, caller.remainingMs(wait)), ...options })
  const catalog = catalogOf(caller, own, true, (shard) => drafts.of(shard))
  const statement = {
    ...statementOf(caller, [wait, own], catalog, parsed, parameters, options),
    isFrugal: isolation === 'serializable',
  }
  const earlier = lastWrites.get(drafts)
  const running = earlier ? earlier.then(() => run(statement, catalog)) : run(statement, catalog)
  if (parsed.statement.type !== 'SelectStmt')
    lastWrites.set(
      drafts,
      running.catch(() => {}),
    )
  return running
}

/** @param isPresent Whether the manifests that its connections remember may serve. */
function catalogOf<S extends Source>(
  own: Caller,
  wait: Wait,
  isPresent: boolean,
  sourceOf: (shard: Caller) => S,
): Catalog<S> {
  return new Catalog(async (name) => {
    const named = name === undefined ? own : shardOf(own, name)
    await Promise.all([own.connect(wait), named.connect(wait)])
    const caller = isSameShard(own, named) ? own : named
    const { connection } = caller
    if (!manifests.has(connection)) manifests.set(connection, new Map())
    const remembered = isPresent ? manifests.get(connection)! : new Map()
    return { shard: caller === own ? undefined : name, source: sourceOf(caller), remembered }
  })
}

function statementOf(
  caller: Caller,
  waits: Wait[],
  catalog: Catalog,
  parsed: Parsed,
  parameters: SqlParameters,
  options: SqlOptions,
): Statement {
  const { maxRows = SQL_LIMITS.defaultRows } = options
  if (!(maxRows >= 1)) throw invalidArgument('maxRows', 'expected a number of rows above 0')
  const interrupted = (): void => {
    for (const wait of waits) {
      const why = caller.interruption(wait)
      if (why) throw new PsephosError('UNAVAILABLE', why, { cause: wait.signal?.reason })
    }
  }
  const check = checkOf(Math.min(...waits.map((wait) => caller.remainingMs(wait))), interrupted)
  return {
    parsed,
    parameters: parametersOf(parsed.names, parameters),
    catalog,
    maxRows,
    check,
    isFrugal: false,
  }
}

/** It goes by the machine's time, as the ledger's clock may be a test's, which stands still while SQLite works. */
function checkOf(allowedMs: number, interrupted: () => void): () => void {
  const endMs = performance.now() + allowedMs
  return () => {
    interrupted()
    if (performance.now() >= endMs)
      throw overLimit(`the statement took over ${Math.round(allowedMs)} ms: narrow it, or give a longer timeoutMs`)
  }
}

async function run(statement: Statement, writable?: Catalog<Draft>): Promise<SqlResult> {
  const { parsed, catalog } = statement
  await catalog.load(parsed.contracts)
  for (;;) {
    const execution = new Execution(statement)
    try {
      return await runOnce(execution, writable)
    } catch (error) {
      // Members that answered all along were not at fault if time ran out.
      if (hasCode(error, 'UNAVAILABLE') && execution.hasRows) statement.check()
      const mayBeOutdated = hasCode(error, 'INVALID_ARGUMENT') || hasCode(error, 'CONTRACT_FAILED')
      if (hasCode(error, 'CONTRACT_FAILED') && error.reason === 'CODE_CHANGED') catalog.doubt()
      if (error instanceof IndexBuilding) catalog.avoid(error.table, error.index)
      else if (!mayBeOutdated || !(await catalog.refresh())) throw error
    }
  }
}

async function runOnce(execution: Execution, writable: Catalog<Draft> | undefined): Promise<SqlResult> {
  const { statement, isExplained } = execution.statement.parsed
  if (statement.type === 'SelectStmt')
    return resultOf(await execution.select('rows', () => statement.body, undefined, isExplained))
  const writing = new Writing(execution, statement)
  if (isExplained) return resultOf(await writing.rows(true))
  const result = await writing.run()
  const draft = writable!.sourceOf(writing.table)
  for (const { key, value } of writing.writes.values()) draft.write(writing.table.ref, key, value)
  return result
}
