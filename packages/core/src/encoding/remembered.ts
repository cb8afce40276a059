import type { Codec } from './codec.js'

class Returning {
  constructor(value: object) {
    return value
  }
}

/** Gives an existing object a private field: as hidden as an entry in a `WeakMap`, and far cheaper to collect. */
class Encoded extends Returning {
  readonly #text: string

  constructor(value: object, text: string) {
    super(value)
    this.#text = text
  }

  static textOf(value: object): string | undefined {
    return #text in value ? value.#text : undefined
  }
}

/** Beyond this, keeping the text would double the memory that a large value takes. */
const LONGEST = 4096

/** Encodes each value once, however often it is hashed, sent and stored. The value must never change after that. */
export function remembered<T extends object>(inner: Codec<T>): Codec<T> {
  return {
    read: inner.read,
    write(value) {
      const known = Encoded.textOf(value)
      if (known !== undefined) return known
      const text = inner.write(value, undefined)
      // Matching joins the many pieces of a concatenation into one string, which is all that is then kept.
      if (text.length <= LONGEST && /^/.test(text)) new Encoded(value, text)
      return text
    },
  }
}
