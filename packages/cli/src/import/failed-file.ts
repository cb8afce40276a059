import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join, parse } from 'node:path'

/** Beside the file, under a name that is free: someone may be mending the rows that failed last time. */
export function writeFailedBeside(file: string, extension: string, text: string): string {
  const { dir, name } = parse(file)
  for (let number = 1; ; number++) {
    const path = join(
      dir,
      `${name.replace(/\.failed(-\d+)?$/, '')}.failed${number > 1 ? `-${number}` : ''}${extension}`,
    )
    if (!existsSync(path)) writeFileSync(path, text, { flag: 'wx' })
    else if (readFileSync(path, 'utf8') !== text) continue
    return path
  }
}
