import { endianness } from 'node:os'
import { quote } from '@psephos/core'
import { FileError } from '../../files/json.js'
import { CKA, CKF, CKU, hasStatus, openLibrary, type Handle, type Library, type Template } from './library.js'
import type { KeyUri, TokenAttributes } from './uri.js'

/** A token locks after a few wrong PINs, so one that it has refused is not tried again. */
const refused = new WeakMap<KeyUri, FileError>()

function describe(library: Library, slot: Handle): Required<TokenAttributes> & { flags: number } {
  const [module, place, token] = [library.C_GetInfo(), library.C_GetSlotInfo(slot), library.C_GetTokenInfo(slot)]
  const { major, minor } = module.libraryVersion
  const digits = (endianness() === 'LE' ? Buffer.from(slot).reverse() : slot).toString('hex')
  return {
    token: token.label,
    manufacturer: token.manufacturerID,
    serial: token.serialNumber,
    model: token.model,
    'slot-id': `${BigInt(`0x${digits}`)}`,
    'slot-description': place.slotDescription,
    'slot-manufacturer': place.manufacturerID,
    'library-manufacturer': module.manufacturerID,
    'library-description': module.libraryDescription,
    'library-version': `${major}.${minor}`,
    flags: token.flags,
  }
}

/** The standard pads its texts with spaces. */
const unpadded = (text: string): string => text.replace(/[ \0]+$/, '')

/** Exactly one, so that a PIN never goes to a token that it was not meant for. */
function findToken(library: Library, wanted: TokenAttributes): { slot: Handle; label: string; flags: number } {
  const present = library
    .C_GetSlotList(true)
    .map((slot) => ({ slot, ...describe(library, slot) }))
    .filter(({ flags }) => flags & CKF.TOKEN_INITIALIZED)
  const matching = present.filter((token) =>
    Object.entries(wanted).every(([name, value]) => {
      const full = name === 'library-version' && !value.includes('.') ? `${value}.0` : value
      return unpadded(token[name as keyof TokenAttributes]) === full
    }),
  )
  if (matching.length === 1) return { ...matching[0]!, label: quote(unpadded(matching[0]!.token)) }
  const labels = present.map(({ token }) => quote(unpadded(token))).join(', ') || 'none'
  const count = matching.length === 0 ? 'no token' : 'several tokens: add token= or serial='
  throw new FileError(`the PKCS#11 URI fits ${count}. Present: ${labels}`)
}

/** A session with the token that a URI names. It is logged in if there is a PIN. */
export class Session {
  readonly library: Library
  readonly handle: Handle
  /** For messages. */
  readonly token: string

  constructor(
    readonly uri: KeyUri,
    purpose: 'show' | 'use' | 'make',
  ) {
    this.library = openLibrary(uri.modulePath)
    const { slot, label, flags } = findToken(this.library, uri.token)
    this.token = `the token ${label}`
    if (uri.pin === undefined && purpose !== 'show' && flags & CKF.LOGIN_REQUIRED) {
      throw new FileError(`${this.token} needs its PIN: add &pin-source=<file> to the URI, or set PSEPHOS_PIN`)
    }
    this.handle = this.library.C_OpenSession(slot, CKF.SERIAL_SESSION | (purpose === 'make' ? CKF.RW_SESSION : 0))
    try {
      if (uri.pin !== undefined) this.logIn(CKU.USER)
    } catch (error) {
      this.close()
      throw error
    }
  }

  logIn(as: number): void {
    if (refused.has(this.uri)) throw refused.get(this.uri)!
    try {
      this.library.C_Login(this.handle, as, this.uri.pin ?? '')
    } catch (error) {
      if (hasStatus(error, /USER_ALREADY_LOGGED_IN/)) return
      if (!hasStatus(error, /CKR_PIN_/)) throw error
      refused.set(this.uri, new FileError(`${this.token} refuses the PIN (${(error as Error).message})`))
      throw refused.get(this.uri)!
    }
  }

  /** Up to two objects of a class, which is enough to tell whether there is exactly one. */
  find(kind: number, { label, id }: Partial<Pick<KeyUri, 'label' | 'id'>>): Handle[] {
    const { library, handle } = this
    const template: Template = [
      { type: CKA.CLASS, value: kind },
      { type: CKA.LABEL, value: label },
      { type: CKA.ID, value: id },
    ]
    library.C_FindObjectsInit(
      handle,
      template.filter(({ value }) => value !== undefined),
    )
    try {
      return library.C_FindObjects(handle, 2)
    } finally {
      library.C_FindObjectsFinal(handle)
    }
  }

  /** Empty if the object has no such attribute. */
  read(object: Handle, type: number): Buffer {
    try {
      return this.library.C_GetAttributeValue(this.handle, object, [{ type }])[0]!.value
    } catch (error) {
      if (hasStatus(error, /ATTRIBUTE_TYPE_INVALID/)) return Buffer.alloc(0)
      throw error
    }
  }

  close(): void {
    try {
      this.library.C_CloseSession(this.handle)
    } catch {
      // It ended when the device went away.
    }
  }
}
