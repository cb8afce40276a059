/** The part of `pkcs11js` that is used. It is an optional peer, which is compiled when installed, so nothing imports it. */
import { FileError } from '../../files/json.js'

export type Handle = Buffer
export type Template = { type: number; value?: number | boolean | Buffer }[]
type Mechanism = { mechanism: number; parameter?: object }

export interface Library {
  load(path: string): void
  C_Initialize(options: { flags: number }): void
  C_GetInfo(): { manufacturerID: string; libraryDescription: string; libraryVersion: { major: number; minor: number } }
  C_GetSlotList(withToken: boolean): Handle[]
  C_GetSlotInfo(slot: Handle): { slotDescription: string; manufacturerID: string }
  C_GetTokenInfo(
    slot: Handle,
  ): Record<'label' | 'manufacturerID' | 'model' | 'serialNumber', string> & { flags: number }
  C_OpenSession(slot: Handle, flags: number): Handle
  C_CloseSession(session: Handle): void
  C_Login(session: Handle, user: number, pin: string): void
  C_FindObjectsInit(session: Handle, template: Template): void
  C_FindObjects(session: Handle, most: number): Handle[]
  C_FindObjectsFinal(session: Handle): void
  C_GetAttributeValue(session: Handle, object: Handle, template: Template): { value: Buffer }[]
  C_DestroyObject(session: Handle, object: Handle): void
  C_SignInit(session: Handle, mechanism: Mechanism, key: Handle): void
  C_SignAsync(session: Handle, data: Buffer, room: Buffer): Promise<Buffer>
  C_DeriveKey(session: Handle, mechanism: Mechanism, key: Handle, template: Template): Handle
  C_GenerateKeyPair(session: Handle, mechanism: Mechanism, publicKey: Template, privateKey: Template): unknown
}

/** By the standard's names. */
export const CKA = {
  CLASS: 0,
  TOKEN: 1,
  PRIVATE: 2,
  LABEL: 3,
  VALUE: 0x11,
  KEY_TYPE: 0x100,
  ID: 0x102,
  SENSITIVE: 0x103,
  SIGN: 0x108,
  VERIFY: 0x10a,
  DERIVE: 0x10c,
  VALUE_LEN: 0x161,
  EXTRACTABLE: 0x162,
  EC_PARAMS: 0x180,
  EC_POINT: 0x181,
  ALWAYS_AUTHENTICATE: 0x202,
}
export const CKO = { PUBLIC_KEY: 2, PRIVATE_KEY: 3, SECRET_KEY: 4 }
export const CKM = { EC_KEY_PAIR_GEN: 0x1040, ECDSA: 0x1041, ECDH1_DERIVE: 0x1050, EDDSA: 0x1057 }
export const CKF = { OS_LOCKING_OK: 2, RW_SESSION: 2, SERIAL_SESSION: 4, LOGIN_REQUIRED: 4, TOKEN_INITIALIZED: 0x400 }
export const CKU = { USER: 1, CONTEXT_SPECIFIC: 2 }

const PACKAGE = 'pkcs11js'
const libraries = new Map<string, Library>()

export const hasStatus = (error: unknown, status: RegExp): boolean => status.test((error as Error).message)

function bindings(): { PKCS11: new () => Library } {
  try {
    return process.getBuiltinModule('node:module').createRequire(import.meta.url)(PACKAGE) as never
  } catch (cause) {
    const advice = `run \`npm install ${PACKAGE}\` where Psephos is installed, and let it compile`
    throw new FileError(`a key in a PKCS#11 token needs the package ${PACKAGE}: ${advice}`, { cause })
  }
}

/** A device's library is started once in a process. */
export function openLibrary(path: string): Library {
  let library = libraries.get(path)
  if (library) return library
  library = new (bindings().PKCS11)()
  try {
    library.load(path)
    library.C_Initialize({ flags: CKF.OS_LOCKING_OK })
  } catch (error) {
    if (!hasStatus(error, /ALREADY_INITIALIZED/)) {
      throw new FileError(`cannot start the PKCS#11 library ${path}: ${(error as Error).message}`)
    }
  }
  libraries.set(path, library)
  return library
}
