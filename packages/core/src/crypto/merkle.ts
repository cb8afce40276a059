import { Malformed } from '../encoding/codec.js'
import { hash, type Hash } from './hash.js'

/** The nodes that are known, by `placeOf`. */
type Nodes = { get(place: number): Hash | undefined }
/** A lone leaf's proof is empty. */
const NO_NODES: Nodes = new Map()

/**
 * A Merkle tree, whole or with only some leaves known. One proof covers any set of leaves: for a single leaf it is
 * the usual path, and for all of them it is empty. A node without a sibling moves up as it is.
 */
export class MerkleTree {
  /** It covers the size, so a proof fixes each leaf's position. */
  readonly root: Hash
  readonly #nodes: Nodes

  private constructor(
    readonly size: number,
    nodes: Nodes,
    top: Hash,
  ) {
    this.#nodes = nodes
    this.root = hash(`root ${size} ${top}`)
  }

  /** Leaves are hashes made with a tag other than `node`. */
  static of(leaves: readonly Hash[]): MerkleTree {
    if (leaves.length === 0) throw new Malformed('expected one or more leaves')
    const levels = [leaves]
    for (let level = leaves; level.length > 1; levels.push(level)) {
      const parents: Hash[] = []
      for (let at = 0; at < level.length; at += 2) parents.push(parentOf(level[at]!, level[at + 1]))
      level = parents
    }
    return new MerkleTree(
      leaves.length,
      { get: (place) => levels[place % 32]![Math.floor(place / 32)] },
      levels.at(-1)![0]!,
    )
  }

  /**
   * Rebuilds what a proof shows of a tree. The proof holds if `root` is the expected one.
   * @throws Malformed
   */
  static open(size: number, indices: readonly number[], leaves: readonly Hash[], proof: readonly Hash[]): MerkleTree {
    // A lone caller's batch, and so the commonest tree by far.
    if (size === 1 && indices[0] === 0 && indices.length === 1 && leaves.length === 1 && proof.length === 0)
      return new MerkleTree(1, NO_NODES, leaves[0]!)
    const ordered = indices.every((index, at) => index < size && index > (at > 0 ? indices[at - 1]! : -1))
    if (!ordered || indices.length === 0 || indices.length !== leaves.length || size > 2 ** 30) {
      throw new Malformed('expected one or more leaves, in order and inside the tree')
    }
    // In arrays, one far leaf of a hostile proof would cost kilobytes.
    const nodes = new Map<number, Hash>()
    indices.forEach((index, at) => nodes.set(placeOf(0, index), leaves[at]!))
    let top = leaves[0]!
    let used = 0
    climb(
      size,
      indices,
      (level, sibling) => {
        if (used === proof.length) throw new Malformed('expected a longer Merkle proof')
        nodes.set(placeOf(level, sibling), proof[used++]!)
      },
      (level, parent, paired) => {
        top = parentOf(
          nodes.get(placeOf(level, 2 * parent))!,
          paired ? nodes.get(placeOf(level, 2 * parent + 1)) : undefined,
        )
        nodes.set(placeOf(level + 1, parent), top)
      },
    )
    if (used !== proof.length) throw new Malformed('expected a shorter Merkle proof')
    return new MerkleTree(size, nodes, top)
  }

  /** The proof for leaves in ascending order, each known to one of `trees`, which all have one root. */
  static prove(trees: readonly MerkleTree[], indices: readonly number[]): Hash[] {
    const proof: Hash[] = []
    if (indices.length === trees[0]!.size) return proof
    climb(trees[0]!.size, indices, (level, sibling) => {
      const place = placeOf(level, sibling)
      proof.push(trees.find((tree) => tree.#nodes.get(place))!.#nodes.get(place)!)
    })
    return proof
  }
}

function parentOf(left: Hash, right: Hash | undefined): Hash {
  return right === undefined ? left : hash(`node ${left}${right}`)
}

/** Leaves are level 0, and a tree has fewer than 32 levels. */
function placeOf(level: number, index: number): number {
  return 32 * index + level
}

/** Walks from some leaves to the root, naming each sibling that they do not determine and each parent that they do. */
function climb(
  size: number,
  leaves: readonly number[],
  onSibling: (level: number, index: number) => void,
  onParent?: (level: number, index: number, paired: boolean) => void,
): void {
  let known = leaves
  for (let level = 0, width = size; width > 1; level++, width = Math.ceil(width / 2)) {
    const parents: number[] = []
    for (let at = 0; at < known.length; at++) {
      const index = known[at]!
      const sibling = index ^ 1
      if (known[at + 1] === sibling) at++
      else if (sibling < width) onSibling(level, sibling)
      onParent?.(level, index >> 1, sibling < width)
      parents.push(index >> 1)
    }
    known = parents
  }
}
