// Takes the place of @scure/base in the guest runtime. Interpreted, base64 would spend a call's fuel on 150 KB of bytes.

declare const __psephos: { toBase64Url(bytes: Uint8Array): string; fromBase64Url(text: string): Uint8Array }

export const base64urlnopad = { encode: __psephos.toBase64Url, decode: __psephos.fromBase64Url }
