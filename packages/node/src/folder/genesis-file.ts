import {
  decode,
  encode,
  genesisCodec,
  hashGenesisState,
  Malformed,
  type Genesis,
  type GenesisState,
} from '@psephos/core'
import { FileError, readJsonFile, stamp, writeJsonFile, type WriteOptions } from '@psephos/sdk/files'
import * as v from 'valibot'

export interface GenesisFile {
  genesis: Genesis
  state: GenesisState
}

const schema = v.object({
  ...stamp('psephos-genesis', [1, 2]),
  genesis: v.looseObject({}),
  state: v.array(v.strictTuple([v.string(), v.string()])),
})

export async function readGenesisFile(path: string): Promise<GenesisFile> {
  return parseGenesis(await readJsonFile(path, schema, 'get it from the member who ran `psephos genesis build`'), path)
}

export function parseGenesis(file: { genesis: object; state: GenesisState }, path: string): GenesisFile {
  let genesis: Genesis
  try {
    genesis = decode(genesisCodec, encode(genesisCodec, file.genesis as Genesis))
  } catch (error) {
    const cause = error instanceof Malformed ? error.message : 'a field is missing'
    throw new FileError(`${path} is damaged (${cause}): get a fresh copy`)
  }
  if (hashGenesisState(file.state) !== genesis.state) {
    throw new FileError(`${path} is damaged (its state does not match its hash): get a fresh copy`)
  }
  return { genesis, state: file.state }
}

export function writeGenesisFile(path: string, file: GenesisFile, options?: WriteOptions): Promise<void> {
  return writeJsonFile(path, { format: 'psephos-genesis', version: file.genesis.format, ...file }, options)
}
