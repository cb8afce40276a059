import { fromPlainJson, InvalidValue, own, quote, type FunctionManifest } from '@psephos/core'
import { PsephosError, type Ledger } from '@psephos/sdk'
import type { Command } from 'commander'
import { UsageError } from '../frame/command.js'
import { connectionOptions } from '../frame/connection.js'
import { JSON_SOURCES, readJsonArgument } from '../frame/json-argument.js'

export type TargetArguments = [target: string, json: string | undefined]

/** What a command line names: a contract's function, and arguments whose types are not yet restored. */
export interface Target {
  contract: string
  name: string
  json: unknown
}

export function targetArguments(command: Command, kind: 'method' | 'query'): Command {
  return connectionOptions(command)
    .argument(`<contract.${kind}>`)
    .argument('[arguments]', `a JSON object, with bigints and bytes (0x… or base64url) in quotes; ${JSON_SOURCES}`)
}

export async function readTarget(target: string, given = '{}'): Promise<Target> {
  const [, contract, name] = /^([^.]+)\.(.+)$/.exec(target) ?? []
  if (!contract || !name) throw new UsageError(`expected a name such as token.transfer, got ${quote(target)}`)
  return { contract, name, json: await readJsonArgument(given) }
}

type Kind = 'methods' | 'queries'

export async function declarationOf(ledger: Ledger, { contract, name }: Target, kind: Kind): Promise<FunctionManifest> {
  const manifest = await ledger.manifest(contract)
  const declared = own(manifest[kind], name)
  if (!declared) {
    if (own(manifest.methods, name)) throw new UsageError(`${contract}.${name} is a method: use \`psephos call\``)
    if (own(manifest.queries, name)) throw new UsageError(`${contract}.${name} is a query: use \`psephos query\``)
    const known = Object.keys(manifest[kind]).join(', ') || 'none'
    throw new UsageError(`${contract} has nothing named ${quote(name)}; its ${kind} are: ${known}`)
  }
  return declared
}

/** The arguments, typed as the deployed contract declares them. */
export async function argumentsFor(ledger: Ledger, target: Target, kind: Kind): Promise<unknown> {
  const { contract, name, json } = target
  const declared = await declarationOf(ledger, target, kind)
  try {
    return fromPlainJson(declared.args, json)
  } catch (error) {
    if (!(error instanceof InvalidValue)) throw error
    throw new PsephosError('INVALID_ARGUMENT', `${contract}.${name}: ${error.message}`, { path: error.path })
  }
}
