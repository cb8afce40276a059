import { toBytes, toText } from '#primitives'
import { hash, type Hash, type Hex } from '../crypto/hash.js'
import { MerkleTree } from '../crypto/merkle.js'
import { verifyEd25519, type Verify } from '../crypto/signer.js'
import { isEd25519 } from '../crypto/user-key.js'
import { encode } from '../encoding/codec.js'
import type { Committee } from '../quorum/committee.js'
import { Recent } from '../recent.js'
import { statementCodec, type Statement } from './statement.js'

/** The version of every signed and enveloped format. */
export const FORMAT = 1
/** Each shard is a network of its own, so this field of the signed text never varies. */
const SHARD = 0
const REMEMBERED_SIGNATURES = 4096
/** With the opening of a key that is new, which a forger's always is. */
const CHECKS_PER_P256 = 5

/** One signature on the Merkle root of many statements. Callers and drivers sign under epoch 0. */
export interface Signature {
  signer: Hex
  epoch: number
  tree: MerkleTree
  value: string
  /** Set once checked, or made here, with the network that it was for. Neither travels. */
  valid: boolean | undefined
  network: Hex | undefined
}

/** What a verifier needs to know a signature again. */
export type GoodSignature = Pick<Signature, 'value' | 'signer' | 'epoch'> & { tree: { root: Hash } }

export interface Signed<out Type extends Statement['type'] = Statement['type']> {
  statement: Statement & { type: Type }
  /** Its leaf in the signature's tree. */
  index: number
  signature: Signature
}

export function hashStatement(statement: Statement): Hash {
  return hash(`statement ${encode(statementCodec, statement)}`)
}

function signedText(network: Hex, { epoch, tree }: Signature): string {
  return `psephos ${FORMAT} ${network} ${epoch} ${SHARD} ${tree.root}`
}

/** Gathers statements for one signature. What `add` returns may be passed around, but not sent before `finish`. */
export class Batch {
  readonly #leaves: Hash[] = []
  readonly signature: Signature

  constructor(
    private readonly network: Hex,
    signer: Hex,
    epoch: number,
  ) {
    this.signature = { signer, epoch, tree: undefined as never, value: '', valid: true, network }
  }

  get size(): number {
    return this.#leaves.length
  }

  add<S extends Statement>(statement: S): Signed<S['type']> {
    const index = this.#leaves.push(hashStatement(statement)) - 1
    return { statement, index, signature: this.signature }
  }

  /** Ends the batch, and gives the bytes to sign. */
  close(): Uint8Array {
    this.signature.tree = MerkleTree.of(this.#leaves)
    return toBytes(signedText(this.network, this.signature), 'utf8')
  }

  finish(signature: Uint8Array): void {
    this.signature.value = toText(signature, 'base64url')
  }
}

/** Another shard's committees, as far as they have been followed from its genesis. */
export interface KnownShard {
  readonly verifier: Verifier
  readonly current: Committee
  committeeOf(epoch: number): Committee | undefined
}

/** Checks signatures for one network, each root once. */
export class Verifier {
  /** How many signatures were actually checked. Budgets go by it, so a P-256 one counts for what it may cost. */
  checks = 0
  /** By genesis hash, for the signatures of other shards in a spanning attempt's certificate. */
  readonly shards = new Map<Hex, KnownShard>()
  // By the signature's own bytes: a good root under bad bytes must not pass, as it may be stored for others to check.
  readonly #good = new Recent<string, Pick<Signature, 'signer' | 'epoch'> & { root: Hash }>(REMEMBERED_SIGNATURES)

  /** @param verify The default does for members and drivers. Whoever checks callers gives `verifySignature`. */
  constructor(
    readonly network: Hex,
    private readonly verify: Verify = verifyEd25519,
  ) {}

  isValid({ signature }: Pick<Signed, 'signature'>): boolean {
    // A frame may present one signature as that of two shards.
    if (signature.network !== this.network) signature.valid = undefined
    signature.network = this.network
    return (signature.valid ??= this.#check(signature))
  }

  /** For another shard's signatures. Its checks count here too. */
  forShard(network: Hex): Verifier {
    return new Verifier(network, (...signed) => (this.checks++, this.verify(...signed)))
  }

  isSignedBy(signed: Signed, key: Hex): boolean {
    return signed.signature.signer === key && this.isValid(signed)
  }

  remember({ value, signer, epoch, tree }: GoodSignature): void {
    this.#good.set(value, { signer, epoch, root: tree.root })
  }

  #check(signature: Signature): boolean {
    const { value, signer, epoch, tree } = signature
    const known = this.#good.get(value)
    if (known?.root === tree.root && known.signer === signer && known.epoch === epoch) return true
    this.checks += isEd25519(signer) ? 1 : CHECKS_PER_P256
    const valid = this.verify(value, signedText(this.network, signature), signer)
    if (valid) this.remember(signature)
    return valid
  }
}
