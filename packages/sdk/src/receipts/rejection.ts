import {
  attemptIdOf,
  isCertificateValid,
  timeOf,
  type Certificate,
  type Committee,
  type Epochs,
  type Hex,
} from '@psephos/core'

/** The committee that signed a certificate, if it truly aborts an attempt of this transaction alone. */
export function checkAbort(id: Hex, certificate: Certificate, epochs: Epochs): Committee | undefined {
  const committee = epochs.committeeOf((certificate.logged[0] ?? certificate.votes[0])?.signature.epoch ?? -1)
  const holds =
    committee &&
    certificate.digest === null &&
    certificate.attempt === attemptIdOf(id, committee.epoch, timeOf(certificate.attempt)) &&
    isCertificateValid(certificate, committee, epochs.verifier)
  return holds ? committee : undefined
}
