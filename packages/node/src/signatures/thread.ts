/** The entry of the thread that `Prechecker` starts. It answers each frame with the signatures in it that hold. */
import { parentPort, workerData } from 'node:worker_threads'
import { Malformed, signaturesOf, Verifier, type GoodSignature, type Hex } from '@psephos/core'

/** A driver has no more attempts in flight. The replica checks any others itself. */
const MAX_CHECKS = 1024

const verifier = new Verifier(workerData as Hex)

function goodSignatures(frame: string): GoodSignature[] {
  try {
    return signaturesOf(frame)
      .slice(0, MAX_CHECKS)
      .filter((signature) => verifier.isValid({ signature }))
      .map(({ value, signer, epoch, tree }) => ({ value, signer, epoch, tree: { root: tree.root } }))
  } catch (error) {
    if (error instanceof Malformed) return []
    throw error
  }
}

parentPort!.on('message', (frame: string) => parentPort!.postMessage(goodSignatures(frame)))
