import { readFile, realpath } from 'node:fs/promises'
import path from 'node:path'
import { fileURLToPath } from 'node:url'
import { Entry, ORIGIN } from '@psephos/contract/calls'
import { describe } from '@psephos/contract/guest'
import { originOf } from '@psephos/contract/origin'
import { encodeValue } from '@psephos/core'
import { BuildError, bundleArtifact, hashArtifact, locate, printedOnLoad, type Artifact } from '@psephos/sandbox'
import { printLine } from './console.js'
import { ownFrames } from './frames.js'
import { inlineArtifact, sharedCatalog, type Definition } from './inline.js'

/** A contract or policy: as imported, as the path of its file, or as built. */
export type Code = Definition | string | URL | Artifact

const DEFAULT_EXPORT = /\b(export|as)\s+default\b/
const NO_DEFINITION = /no default export|the default export must be/

const built = new WeakMap<Definition, Promise<Artifact>>()
const warned = new Set<string>()

async function load(artifact: Artifact, file: string) {
  try {
    return (await sharedCatalog()).programs.load(hashArtifact(artifact), artifact)
  } catch (error) {
    throw new BuildError(`${path.relative('.', file)}: ${(error as Error).message}`)
  }
}

/**
 * Builds the file if its default export is this definition: if that says the same, and is made by the same line.
 * Importing the file to compare the two would not do, as a runner such as Vitest keeps modules of its own.
 */
async function buildIfExported(definition: Definition, file: string, line: number): Promise<Artifact | undefined> {
  const text = await readFile(file, 'utf8').catch(() => '')
  if (!DEFAULT_EXPORT.test(text) || /\btestLedger\(/.test(text)) return undefined
  try {
    const artifact = await bundleArtifact(file)
    const { program } = await load(artifact, file)
    const ask = (argument: number): string => {
      const result = program.callAlone(`${Entry.describe}${argument}`, () => undefined)
      return result.kind === 'returned' ? result.output : ''
    }
    const name = path.basename(await realpath(file))
    const made = locate(ask(ORIGIN), artifact.map).findLast((frame) => frame.file === name)
    return made?.line === line && ask(0) === encodeValue(describe(definition)) ? artifact : undefined
  } catch (error) {
    if (NO_DEFINITION.test((error as Error).message)) return undefined
    throw error
  }
}

function warnOfInline({ kind, name }: Definition): void {
  if (warned.has(name)) return
  warned.add(name)
  process.emitWarning(
    `the ${kind} ${name} runs outside the sandbox, so it may pass here and fail on a node. It cannot be built, as no ` +
      "file was found whose default export it is. Make it one, and import that or give testLedger the file's path.",
    { type: 'PsephosWarning', code: 'OUTSIDE_SANDBOX' },
  )
}

/** Its file was being evaluated when the definition was made, and so is on that stack. */
async function buildDefinition(definition: Definition): Promise<Artifact> {
  const outermost = new Map(ownFrames(originOf(definition)).map(({ file, line }) => [file, line]))
  for (const [file, line] of outermost) {
    const artifact = await buildIfExported(definition, file, line)
    if (artifact) return artifact
  }
  warnOfInline(definition)
  return inlineArtifact(definition)
}

async function buildFile(file: string): Promise<Artifact> {
  const artifact = await bundleArtifact(file)
  // The top level of a file that was imported has already printed.
  printedOnLoad(await load(artifact, file)).forEach(printLine)
  return artifact
}

export async function artifactOf(code: Code, sandbox: boolean): Promise<Artifact> {
  if (typeof code === 'string') return buildFile(code)
  if (code instanceof URL) return buildFile(fileURLToPath(code))
  if (typeof code !== 'object' || code === null || !('kind' in code || 'format' in code)) {
    throw new TypeError("expected a contract or policy, or its file's path")
  }
  if (!('kind' in code)) return code
  if (!sandbox) return inlineArtifact(code)
  if (!built.has(code)) built.set(code, buildDefinition(code))
  return built.get(code)!
}
