import { InvalidValue } from '@psephos/core'
import { buildContract, loadArtifact, type Built } from '@psephos/sandbox'
import type { Ledger } from '@psephos/sdk'
import { readJsonFile } from '@psephos/sdk/files'
import type { Command } from 'commander'
import * as v from 'valibot'
import { UsageError } from '../frame/command.js'

export const FILES_HELP = 'contracts and policies: source files, or what `psephos contract build` wrote'

async function readArtifact(file: string): Promise<Built> {
  try {
    return await loadArtifact(await readJsonFile(file, v.unknown(), 'make it with `psephos contract build`'), file)
  } catch (error) {
    throw error instanceof InvalidValue ? new UsageError(`${file} is not a built contract: ${error.message}`) : error
  }
}

/** A shell's `contracts/*.ts` also finds tests and declarations, which are left out. */
export function withoutTests(files: readonly string[]): string[] {
  return [...new Set(files)].filter((file) => !/\.(test|spec|d)\.[cm]?[jt]s$/.test(file))
}

export async function buildAll(given: readonly string[]): Promise<Built[]> {
  const files = withoutTests(given)
  if (files.length === 0) throw new UsageError('give the file of a contract or policy')
  const built = await Promise.all(
    files.map((file) => (file.endsWith('.json') ? readArtifact(file) : buildContract(file))),
  )
  built.forEach(({ manifest: { name } }, index) => {
    const first = built.findIndex(({ manifest }) => manifest.name === name)
    if (first < index) throw new UsageError(`${files[first]} and ${files[index]} are both named ${name}: rename one`)
  })
  return built
}

/** For a command that takes files, or else the code of a proposal. */
export interface CandidateOptions {
  proposal?: string
}

export function candidateArguments(command: Command, verb: string): Command {
  return command.argument('[files...]', FILES_HELP).option('--proposal <id>', `${verb} what this proposal would deploy`)
}

/** Files are built at once, so that a mistake in one needs no network to show. */
export async function candidatesOf(
  files: readonly string[],
  { proposal }: CandidateOptions,
): Promise<(ledger: Ledger) => Promise<Built[]>> {
  if (files.length > 0 === (proposal !== undefined)) throw new UsageError('give files, or else --proposal <id>')
  const built = proposal === undefined && (await buildAll(files))
  return async (ledger) => {
    if (built) return built
    const codes = [...(await proposedCodes(ledger, proposal!))]
    return Promise.all(codes.map(async ([name, code]) => loadArtifact(await ledger.contracts.artifact(code), name)))
  }
}

/** The hash of each piece of code, by name. */
export type Codes = Map<string, string>

export async function deployedCodes(ledger: Ledger): Promise<Codes> {
  return new Map((await ledger.contracts.list()).map(({ name, code }) => [name, code]))
}

/** A proposal that does anything besides deploying is refused, as checking its code would vouch for too little. */
export async function proposedCodes(ledger: Ledger, id: string): Promise<Codes> {
  const { calls } = await ledger.proposals.get(id)
  const [call] = calls
  if (calls.length > 1 || call?.contract !== '_registry' || call.method !== 'deploy') {
    throw new UsageError(`proposal ${id} is not a plain deployment: see psephos proposal show ${id}`)
  }
  const named = (call.args as { codes: string[] }).codes.map(async (code): Promise<[string, string]> => {
    const { name } = await ledger.contract('_registry').inspect({ code })
    return [name, code]
  })
  return new Map(await Promise.all(named))
}
