import { Epochs, Verifier, type Bundle, type Certificate, type SealedHeader } from '@psephos/core'
import { BlockCheck, Discrepancy, type CommitEvidence } from '@psephos/protocol'
import { checkEvidence } from '../../../packages/sdk/src/receipts/proof.js'
import { Counterfeiter } from '../actors/counterfeiter.js'
import type { Cluster } from '../cluster.js'
import { epochsOf } from '../inspect.js'
import { entriesOf } from './chain.js'
import { Violation } from './violation.js'

/** Those who check with no network, as a proof's reader and an audit do, take a true proof and none of its forgeries. */
export function checkAuditors(cluster: Cluster, evidence: CommitEvidence): void {
  const { receipt, inclusion } = evidence
  if (!inclusion) return
  const { genesis, id, keys, chain, correctNodes } = cluster
  const counterfeiter = new Counterfeiter(cluster)
  const epochs = new Epochs(genesis, new Verifier(id, keys.verify))
  for (const change of [...epochsOf(correctNodes[0]!).changes, undefined]) {
    if (counterfeiter.epochChanges(epochs.current).some((forged) => epochs.follow(forged))) {
      throw new Violation('forgery', 'an auditor followed a forged change of membership')
    }
    if (change) epochs.follow(change)
  }

  const committee = epochs.committeeOf(receipt.epoch)!
  const { block } = inclusion
  const { bundles } = correctNodes
    .map(({ drive }) => chain.readFrom(drive.rows)[block.header.height - 1]!)
    .find((copy) => entriesOf(copy.bundles).length === block.header.size)!
  const index = bundles.findIndex(({ certificate }) => certificate.attempt === receipt.certificate.attempt)
  const verdictsOn = (sealed: SealedHeader, forged?: Certificate) => [
    checkEvidence(
      {
        ...evidence,
        receipt: { ...receipt, certificate: forged ?? receipt.certificate },
        inclusion: { ...inclusion, block: sealed },
      },
      epochs,
    ) !== undefined,
    passesAudit(sealed, forged ? bundles.with(index, { ...bundles[index]!, certificate: forged }) : bundles, epochs),
  ]
  if (verdictsOn(block).includes(false)) throw new Violation('service', 'an auditor refused a true proof')
  const { attempt, digest } = receipt.certificate
  const onForgeries = [
    ...counterfeiter.blocks(block.header, committee).flatMap((forged) => verdictsOn(forged)),
    ...counterfeiter.commits(attempt, digest!, committee).flatMap((forged) => verdictsOn(block, forged)),
  ]
  if (onForgeries.includes(true)) throw new Violation('forgery', `an auditor took a forged proof of ${attempt}`)
  cluster.reach('forgeries shown to auditors')
}

function passesAudit(block: SealedHeader, bundles: readonly Bundle[], epochs: Epochs): boolean {
  try {
    const check = new BlockCheck(block, undefined, epochs)
    for (const bundle of bundles) check.add(bundle)
    check.finish()
    return true
  } catch (error) {
    if (error instanceof Discrepancy) return false
    throw error
  }
}
