import type { Hash } from '../crypto/hash.js'
import { MerkleTree } from '../crypto/merkle.js'
import {
  hash32,
  hex32,
  integer,
  list,
  Malformed,
  matching,
  parseJson,
  tuple,
  unchecked,
  type Codec,
} from '../encoding/codec.js'
import { LIMITS } from '../limits.js'
import { FORMAT, hashStatement, type Signature, type Signed } from './batch.js'
import { statementCodec, type Statement } from './statement.js'

/**
 * An envelope is a document that holds signed statements: a frame, a stored record, a proof. Each tree, statement and
 * signature stands in it once, in a table, and the body refers to them by number.
 */

const treeCodec = tuple(integer, list(integer, LIMITS.batchSize), list(unchecked, LIMITS.batchSize), list(hash32))
// The last character carries two bits, and its spare bits are zero: one signature has one spelling.
const signatureCodec = tuple(integer, hex32, integer, matching('a signature', /^[\w-]{85}[AQgw]$/))
const envelopeCodec = tuple(integer, list(treeCodec), list(signatureCodec), unchecked)

interface TreeEntry {
  number: number
  /** Copies that came from different frames may each know different leaves. */
  copies: MerkleTree[]
  statements: Map<number, Statement>
}

class TableWriter {
  readonly #trees = new Map<Hash, TreeEntry>()
  readonly #signatures: [tree: number, signer: string, epoch: number, value: string][] = []
  readonly #numbers = new Map<string, number>()
  readonly #seen = new Map<Signature, [number: number, entry: TreeEntry]>()

  refer({ statement, index, signature }: Signed): number {
    const [number, entry] = this.#seen.get(signature) ?? this.#add(signature)
    entry.statements.set(index, statement)
    return number * LIMITS.batchSize + index
  }

  #add(signature: Signature): [number, TreeEntry] {
    const { tree, signer, epoch, value } = signature
    let entry = this.#trees.get(tree.root)
    if (!entry) this.#trees.set(tree.root, (entry = { number: this.#trees.size, copies: [], statements: new Map() }))
    entry.copies.push(tree)
    let number = this.#numbers.get(value)
    const same = number === undefined ? undefined : this.#signatures[number]!
    if (number === undefined || same![0] !== entry.number || same![1] !== signer || same![2] !== epoch) {
      number = this.#signatures.push([entry.number, signer, epoch, value]) - 1
      this.#numbers.set(value, number)
    }
    const place: [number, TreeEntry] = [number, entry]
    this.#seen.set(signature, place)
    return place
  }

  wrap(body: unknown): string {
    const trees = [...this.#trees.values()].map(({ copies, statements }) => {
      const indices = [...statements.keys()].sort((a, b) => a - b)
      const written = indices.map((index) => statementCodec.write(statements.get(index)!, undefined))
      return [copies[0]!.size, indices, written, MerkleTree.prove(copies, indices)]
    })
    return JSON.stringify([FORMAT, trees, this.#signatures, body])
  }
}

type TableReader = readonly { signature: Signature; statements: Map<number, Statement> }[]

/** What the codecs inside an envelope share. */
export type Tables = TableWriter | TableReader

/** A signed statement of one of `types`. Reading it does not check its signature: a `Verifier` does. */
export function signed<Type extends Statement['type']>(...types: Type[]): Codec<Signed<Type>, Tables> {
  return {
    write: (value, tables) => (tables as TableWriter).refer(value),
    read(json, tables) {
      const reference = integer.read(json, undefined)
      const index = reference % LIMITS.batchSize
      const entry = (tables as TableReader)[Math.floor(reference / LIMITS.batchSize)]
      const statement = entry?.statements.get(index)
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
  const json = parseJson(encoded)
  if (Array.isArray(json) && Number.isInteger(json[0]) && json[0] !== FORMAT) {
    throw new Malformed(`expected format ${FORMAT}, not ${json[0]}`)
  }
  const [, writtenTrees, writtenSignatures, body] = envelopeCodec.read(json, undefined)
  if (writtenTrees.length > writtenSignatures.length) throw new Malformed('expected a signature on every tree')
  const trees = writtenTrees.map(([size, indices, written, proof]) => {
    if (size > LIMITS.batchSize) throw new Malformed(`expected at most ${LIMITS.batchSize} statements in a batch`)
    const read = written.map((statement) => statementCodec.read(statement, undefined))
    const tree = MerkleTree.open(size, indices, written.map(hashStatement), proof)
    const statements = new Map<number, Statement>()
    indices.forEach((index, at) => statements.set(index, read[at]!))
    return { tree, statements }
  })
  const tables = writtenSignatures.map(([number, signer, epoch, value]) => {
    const entry = trees[number]
    if (!entry) throw new Malformed('expected a signature on one of the trees')
    return { signature: { signer, epoch, tree: entry.tree, value, valid: undefined }, statements: entry.statements }
  })
  return codec.read(body, tables)
}
