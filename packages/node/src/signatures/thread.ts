/** The entry of the thread that `Prechecker` starts. It answers each frame with the signatures in it that hold. */
import { parentPort, workerData } from 'node:worker_threads'
import { Malformed, signaturesOf, Verifier, type GoodSignature, type Hex } from '@psephos/core'
import { verifySignature } from '@psephos/core/keys'

/** An attempt is longer than this, so only padding has more signatures. The replica checks any that it needs. */
const LENGTH_PER_CHECK = 500

const verifier = new Verifier(workerData as Hex, verifySignature)

function goodSignatures(frame: string): GoodSignature[] {
  try {
    return signaturesOf(frame)
      .slice(0, frame.length / LENGTH_PER_CHECK)
      .filter((signature) => verifier.isValid({ signature }))
      .map(({ value, signer, epoch, tree }) => ({ value, signer, epoch, tree: { root: tree.root } }))
  } catch (error) {
    if (error instanceof Malformed) return []
    throw error
  }
}

parentPort!.on('message', (frame: string) => parentPort!.postMessage(goodSignatures(frame)))
