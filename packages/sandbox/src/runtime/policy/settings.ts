import { encodeValue, fromPlainJson, InvalidValue, type Manifest } from '@psephos/core'

/** This member's private settings, as plain JSON by policy. A policy may be upgraded under them, so each use checks. */
export class Settings {
  readonly #plain: Map<string, unknown>
  #checked = new WeakMap<Manifest, string | InvalidValue>()

  constructor(initial: Readonly<Record<string, unknown>>) {
    this.#plain = new Map(Object.entries(initial))
  }

  set(policy: string, json: unknown): void {
    this.#plain.set(policy, structuredClone(json))
    this.#checked = new WeakMap()
  }

  /** The value text, or why the settings do not fit this version of the policy. */
  textFor(policy: Manifest): string | InvalidValue {
    let text = this.#checked.get(policy)
    if (text === undefined) {
      try {
        text = encodeValue(fromPlainJson(policy.settings, this.#plain.get(policy.name) ?? {}))
      } catch (error) {
        if (!(error instanceof InvalidValue)) throw error
        text = error
      }
      this.#checked.set(policy, text)
    }
    return text
  }
}
