import path from 'node:path'
import { fileURLToPath } from 'node:url'
import type { Location } from '@psephos/sandbox'

const FRAME = /(?:\(|at (?:async )?)((?:file:\/\/|\/|[A-Za-z]:\\).*?)(?:\?.*)?:(\d+):(\d+)\)?$/gm

/** The frames of one of Node's own stacks, innermost first, but for those in installed packages. */
export function ownFrames(stack: string): Location[] {
  return [...stack.matchAll(FRAME)]
    .map(([, place, line, column]) => ({
      file: place!.startsWith('file:') ? fileURLToPath(place!) : place!,
      line: Number(line),
      column: Number(column),
    }))
    .filter(({ file }) => !file.split(/[\\/]/).includes('node_modules'))
    .map((frame) => ({ ...frame, file: path.normalize(frame.file) }))
}
