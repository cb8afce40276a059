import { redactUrls } from '@psephos/sdk/redact'
import { pino, type Logger } from 'pino'

/** JSON lines on standard output. A voter's error may quote the URL that it called, with its credentials. */
export function createLog(level: string): Logger {
  const formatters = { level: (label: string) => ({ level: label }) }
  const hooks = { streamWrite: redactUrls }
  return pino({ level, base: undefined, formatters, hooks, timestamp: pino.stdTimeFunctions.isoTime })
}
