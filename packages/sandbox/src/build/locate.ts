import { decode, encode, type SourceMapLine } from '@jridgewell/sourcemap-codec'
import { SCRIPT_NAME } from '../engine/machine.js'
import type { Location } from '../engine/types.js'

interface SourceMap {
  readonly sources: string[]
  readonly mappings: string
}

const FRAME = new RegExp(`[( ]${SCRIPT_NAME.replace('.', '\\.')}:(\\d{1,9}):(\\d{1,9})\\)?$`, 'gm')
const FRAMES_SEARCHED = 200

/** Keeps only the given files in a source map. It is stored on the ledger, and read whenever a call fails. */
export function restrictMap(map: string, files: readonly string[]): string {
  const { sources, mappings } = JSON.parse(map) as SourceMap
  const renumbered = sources.map((source) => files.indexOf(decodeURIComponent(source)))
  const lines = decode(mappings).map((segments) => {
    const kept: SourceMapLine = []
    for (const segment of segments) {
      const file = segment.length === 1 ? -1 : renumbered[segment[1]]!
      if (file !== -1) kept.push([segment[0], file, segment[2]!, segment[3]!])
      else if (kept.at(-1)?.length === 4) kept.push([segment[0]])
    }
    return kept
  })
  return JSON.stringify({ version: 3, sources: files, names: [], mappings: encode(lines) })
}

/** The frames of a guest stack that lie in the author's own files, innermost first. */
export function locate(stack: string, map: string): Location[] {
  const frames: Location[] = []
  try {
    const { sources, mappings } = JSON.parse(map) as SourceMap
    const lines = decode(mappings)
    for (const [, line, column] of [...stack.matchAll(FRAME)].slice(0, FRAMES_SEARCHED)) {
      const segment = lines[Number(line) - 1]?.findLast(([start]) => start < Number(column))
      if (segment === undefined || segment.length === 1) continue
      const file = sources[segment[1]]
      if (typeof file === 'string') frames.push({ file, line: segment[2] + 1, column: segment[3] + 1 })
    }
  } catch {
    // Whoever deployed the code wrote both the map and the stack, so either may be nonsense.
  }
  return frames
}
