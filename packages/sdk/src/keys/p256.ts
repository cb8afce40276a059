/** What P-256 signers need. It is loaded on first use, so that most pages never download the curve. */
import { p256 } from '@noble/curves/nist.js'
import { isBytes, toBytes, toText, type Signer } from '@psephos/core'
import { boundTo, isSignedBy } from '@psephos/core/keys'

/** What an ECDSA signature may be, as r and the lower s. One of 64 bytes can be DER too, however seldom. */
export function plainForms(signature: Uint8Array): Uint8Array[] {
  return (['compact', 'der'] as const).flatMap((format) => {
    try {
      const parsed = p256.Signature.fromBytes(Uint8Array.from(signature), format)
      const low = parsed.hasHighS() ? new p256.Signature(parsed.r, p256.Point.Fn.neg(parsed.s)) : parsed
      return [low.toBytes('compact')]
    } catch {
      return []
    }
  })
}

/** The signature as the ledger takes it. Undefined if the signer gave one that does not hold. */
export async function signP256(signer: Signer, key: string, bytes: Uint8Array): Promise<Uint8Array | undefined> {
  const message = new TextDecoder().decode(bytes)
  const given = await signer.sign(Uint8Array.from(toBytes(boundTo(key, message), 'utf8')))
  const forms = !isBytes(given) ? [] : signer.algorithm === 'passkey' ? [given] : plainForms(given)
  if (forms.length === 0) throw new Error('sign must give an ECDSA signature, in DER or as 64 bytes, in a Uint8Array')
  return forms.find((form) => isSignedBy(key, message, toText(form, 'base64url')))
}

export function uncompressed(point: Uint8Array): Uint8Array<ArrayBuffer> {
  return Uint8Array.from(p256.Point.fromBytes(Uint8Array.from(point)).toBytes(false))
}
