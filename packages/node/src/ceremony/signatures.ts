import { hashGenesis, keyOf, toBytes, toText, verifyEd25519, type Genesis, type KeyPair } from '@psephos/core'
import { FileError, hex32, readJsonFile, stamp } from '@psephos/sdk/files'
import * as v from 'valibot'
import { NodeError } from '../node-error.js'

const schema = v.object({
  ...stamp('psephos-genesis-signature'),
  genesisHash: hex32,
  member: v.string(),
  signature: v.pipe(v.string(), v.regex(/^[\w-]{86}$/, 'expected a signature')),
})
export type GenesisSignature = v.InferOutput<typeof schema>

const statementOf = (genesisHash: string): string => `psephos genesis 1 ${genesisHash}`

export function signGenesis(genesis: Genesis, key: KeyPair): GenesisSignature {
  const member = genesis.members.find((member) => member.key === keyOf(key))?.name
  if (!member) throw new NodeError('INVALID_ARGUMENT', `no founder of this network has the node key ${keyOf(key)}`)
  const genesisHash = hashGenesis(genesis)
  const signature = toText(key.sign(toBytes(statementOf(genesisHash), 'utf8')), 'base64url')
  return { format: 'psephos-genesis-signature', version: 1, genesisHash, member, signature }
}

/** Returns only if every founder has signed this very genesis. */
export async function checkSignatures(genesis: Genesis, paths: readonly string[]): Promise<void> {
  const hash = hashGenesis(genesis)
  const missing = new Set(genesis.members.map(({ name }) => name))
  for (const path of paths) {
    const { genesisHash, member, signature } = await readJsonFile(path, schema, 'it comes from `psephos genesis sign`')
    if (genesisHash !== hash) throw new FileError(`${path} signs another genesis: ${member} must sign ${hash}`)
    const key = genesis.members.find(({ name }) => name === member)?.key
    if (!key || !verifyEd25519(signature, statementOf(hash), key)) {
      throw new FileError(`${path} was not signed by a founder named ${member}: ask them for a fresh copy`)
    }
    missing.delete(member)
  }
  if (missing.size > 0) {
    throw new NodeError(
      'INVALID_ARGUMENT',
      `every founder must sign: give the signatures of ${[...missing].join(', ')}`,
    )
  }
}
