import { originalPositionFor, TraceMap } from '@jridgewell/trace-mapping'
import { SCRIPT_NAME } from '../engine/machine.js'

export interface Location {
  readonly file: string
  readonly line: number
  readonly column: number
}

const FRAME = new RegExp(`[( ]${SCRIPT_NAME.replace('.', '\\.')}:(\\d{1,9}):(\\d{1,9})\\)?$`, 'gm')

/** The innermost frame of a guest stack that lies in the author's own files. Lines and columns count from 1. */
export function locate(stack: string, map: string): Location | undefined {
  try {
    const trace = new TraceMap(map)
    for (const [, line, column] of stack.matchAll(FRAME)) {
      const found = originalPositionFor(trace, { line: Number(line), column: Number(column) - 1 })
      const file = trace.sources[trace.resolvedSources.indexOf(found.source ?? '')]
      if (typeof file === 'string' && file !== '' && found.line !== null) {
        return { file, line: found.line, column: found.column + 1 }
      }
    }
  } catch {
    // Whoever deployed the code wrote both the map and the stack, so either may be nonsense.
  }
  return undefined
}
