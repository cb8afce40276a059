import { fileURLToPath } from 'node:url'

const built = (file: string): URL => new URL(`../../dist/${file}`, import.meta.url)

/** Everything that is timed runs from dist/, as published: an import by name would give the sources. */
export const sdk: typeof import('psephos') = await import(built('index.js').href)
export const CLI = fileURLToPath(built('cli.js'))

export const contractFile = (name: string): string => fileURLToPath(new URL(`../contracts/${name}.ts`, import.meta.url))
