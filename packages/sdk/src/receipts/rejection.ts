import {
  attemptIdOf,
  epochOf,
  isCertificateValid,
  spanOf,
  timeOf,
  type Certificate,
  type Committee,
  type Epochs,
  type Hex,
} from '@psephos/core'

/** The committee that signed a certificate, if it truly aborts an attempt of this transaction alone. */
export function checkAbort(id: Hex, certificate: Certificate, epochs: Epochs): Committee | undefined {
  const committee = epochs.committeeOf(epochOf(certificate, epochs.verifier.network) ?? -1)
  const span = spanOf(certificate.attempt)
  const holds =
    committee &&
    certificate.digest === null &&
    certificate.attempt === attemptIdOf(id, span.length > 0 ? span : committee.epoch, timeOf(certificate.attempt)) &&
    isCertificateValid(certificate, committee, epochs.verifier)
  return holds ? committee : undefined
}
