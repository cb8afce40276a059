/** docs/limits.md explains each. */
export const SQL_LIMITS = {
  /** A statement's text, in characters. */
  textLength: 1024 * 1024,
  /** How deep expressions and subqueries nest. Each `and` or `+` of a chain is a level. */
  depth: 400,
  selects: 500,
  parameters: 30_000,
  digits: 4000,
  defaultRows: 100_000,
  /** A result, in characters, with 16 more for each cell. */
  resultLength: 128 * 1024 * 1024,
  /** What SQLite may use to sort, group and keep intermediate results. */
  memoryBytes: 256 * 1024 * 1024,
  cellBytes: 32 * 1024 * 1024,
  /** The rows kept for joins on columns that are neither key nor index. */
  heldRows: 500_000,
  /** A statement in the explorer. Elsewhere its caller says. */
  consoleMs: 120_000,
  /** The statements that one process runs at once. */
  engines: 32,
} as const
