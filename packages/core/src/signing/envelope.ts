import type { Hash } from '../crypto/hash.js'
import { MerkleTree } from '../crypto/merkle.js'
import { isPasskey, SIGNATURE, userKeyCodec } from '../crypto/user-key.js'
import {
  encode,
  hash32,
  integer,
  list,
  Malformed,
  matching,
  parseJson,
  record,
  tuple,
  unchecked,
  type Codec,
  type Infer,
} from '../encoding/codec.js'
import { LIMITS } from '../limits.js'
import { partitionPoint } from '../search.js'
import { FORMAT, hashStatement, type Signature, type Signed } from './batch.js'
import { statementCodec, type Statement } from './statement.js'

/**
 * An envelope is a document that holds signed statements: a frame, a stored record, a proof. Each tree, statement and
 * signature stands in it once, in a table, and the body refers to them by number.
 */

const treeCodec = record({
  size: integer,
  indices: list(integer, LIMITS.batchSize),
  statements: list(statementCodec, LIMITS.batchSize),
  proof: list(hash32),
})
const signatureCodec = record({
  tree: integer,
  signer: userKeyCodec,
  epoch: integer,
  value: matching('a signature', SIGNATURE),
})
const treesCodec = list(treeCodec)
const signaturesCodec = list(signatureCodec)
const envelopeCodec = tuple(integer, treesCodec, signaturesCodec, unchecked)

/** The statements that an envelope shows of one tree, in the order of their leaves. */
interface Leaves {
  indices: readonly number[]
  statements: readonly Statement[]
}

/** Where a leaf is among `indices`, or would go. */
function positionOf(indices: readonly number[], index: number): number {
  // Most trees are there whole.
  return indices[index] === index ? index : partitionPoint(indices, (other) => other < index)
}

class TreeEntry implements Leaves {
  readonly indices: number[]
  readonly statements: Statement[]
  /** Copies that came from different frames may each know different leaves. */
  readonly #copies: MerkleTree[]

  constructor(
    readonly number: number,
    { statement, index, signature }: Signed,
  ) {
    this.indices = [index]
    this.statements = [statement]
    this.#copies = [signature.tree]
  }

  get size(): number {
    return this.#copies[0]!.size
  }

  get proof(): Hash[] {
    return MerkleTree.prove(this.#copies, this.indices)
  }

  /** The first copy to show a leaf knows all of its path. */
  add({ statement, index, signature }: Signed): void {
    const at = positionOf(this.indices, index)
    if (this.indices[at] === index) return
    this.indices.splice(at, 0, index)
    this.statements.splice(at, 0, statement)
    if (this.#copies.at(-1) !== signature.tree) this.#copies.push(signature.tree)
  }
}

class TableWriter {
  readonly #trees = new Map<Hash, TreeEntry>()
  readonly #signatures: Infer<typeof signatureCodec>[] = []
  readonly #numbers = new Map<string, number>()

  refer(signed: Signed): number {
    const { tree, signer, epoch, value } = signed.signature
    let entry = this.#trees.get(tree.root)
    if (entry) entry.add(signed)
    else this.#trees.set(tree.root, (entry = new TreeEntry(this.#trees.size, signed)))
    let number = this.#numbers.get(value)
    const same = number === undefined ? undefined : this.#signatures[number]
    if (same?.tree !== entry.number || same.signer !== signer || same.epoch !== epoch) {
      number = this.#signatures.push({ tree: entry.number, signer, epoch, value }) - 1
      this.#numbers.set(value, number)
    }
    return number! * LIMITS.batchSize + signed.index
  }

  wrap(body: string): string {
    const trees = encode(treesCodec, [...this.#trees.values()])
    return `[${FORMAT},${trees},${encode(signaturesCodec, this.#signatures)},${body}]`
  }
}

type TableReader = readonly { signature: Signature; leaves: Leaves }[]

/** What the codecs inside an envelope share. */
export type Tables = TableWriter | TableReader

/** A signed statement of one of `types`. Reading it does not check its signature: a `Verifier` does. */
export function signed<Type extends Statement['type']>(...types: Type[]): Codec<Signed<Type>, Tables> {
  return {
    write: (value, tables) => `${(tables as TableWriter).refer(value)}`,
    read(json, tables) {
      const reference = integer.read(json, undefined)
      const index = reference % LIMITS.batchSize
      const entry = (tables as TableReader)[Math.floor(reference / LIMITS.batchSize)]
      const at = entry ? positionOf(entry.leaves.indices, index) : -1
      const statement = entry?.leaves.indices[at] === index && entry.leaves.statements[at]
      if (!entry || !statement || !types.includes(statement.type as Type)) {
        throw new Malformed(`expected a signed ${types.join(' or ')}`)
      }
      return { statement, index, signature: entry.signature } as Signed<Type>
    },
  }
}

export function encodeEnvelope<T>(codec: Codec<T, Tables>, value: T): string {
  const tables = new TableWriter()
  return tables.wrap(codec.write(value, tables))
}

/** @throws Malformed */
export function decodeEnvelope<T>(codec: Codec<T, Tables>, encoded: string): T {
  return codec.read(...open(encoded))
}

/** @throws Malformed */
export function signaturesOf(encoded: string): Signature[] {
  return open(encoded)[1].map(({ signature }) => signature)
}

function open(encoded: string): [body: unknown, tables: TableReader] {
  const json = parseJson(encoded)
  if (Array.isArray(json) && Number.isInteger(json[0]) && json[0] !== FORMAT) {
    throw new Malformed(`expected format ${FORMAT}, not ${json[0]}`)
  }
  const [, shown, signatures, body] = envelopeCodec.read(json, undefined)
  if (shown.length > signatures.length) throw new Malformed('expected a signature on every tree')
  const trees = shown.map(({ size, indices, statements, proof }) => {
    if (size > LIMITS.batchSize) throw new Malformed(`expected at most ${LIMITS.batchSize} statements in a batch`)
    return MerkleTree.open(size, indices, statements.map(hashStatement), proof)
  })
  const tables = signatures.map(({ tree: number, signer, epoch, value }) => {
    if (value.length !== 86 && !isPasskey(signer)) throw new Malformed('expected a signature')
    const tree = trees[number]
    if (!tree) throw new Malformed('expected a signature on one of the trees')
    return { signature: { signer, epoch, tree, value, valid: undefined, network: undefined }, leaves: shown[number]! }
  })
  return [body, tables]
}

/** The body alone, of an envelope that this process has stored, by a codec that skips its signed statements. */
export function decodeEnvelopeBody<T>(codec: Codec<T>, encoded: string): T {
  return codec.read((parseJson(encoded) as unknown[]).at(-1), undefined)
}
