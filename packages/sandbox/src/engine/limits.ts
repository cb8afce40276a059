const MIB = 1024 * 1024

/** These decide results, so they are part of the engine's version. docs/sandbox.md explains each. */
export const SANDBOX_LIMITS = {
  /** One call and all the calls nested in it. */
  fuel: 30_000_000,
  /** The whole address space of one call. */
  memoryBytes: 64 * MIB,
  /** Estimated use of the host's stack, by one call and all the calls nested in it. Node's stack is 984 KiB. */
  stackBytes: 320 * 1024,
  /** The same for loading a script, which can happen on top of a call. */
  loadStackBytes: 128 * 1024,
  nestedCalls: 8,
  /** A script, as UTF-8. */
  codeBytes: 2 * MIB,
  /** The heap that a script leaves once it has loaded. */
  imageBytes: 8 * MIB,
} as const

/** What the engine charges for work done outside the metered interpreter. */
export const COSTS = {
  hostCall: 100,
  charactersPerFuel: 8,
  /** For each value that it builds or prints for the guest, each field that it sorts, and each digit of a bigint. */
  value: 10,
  field: 40,
  digit: 4,
  /** For each character of value text that it builds from. */
  parsedCharacter: 4,
  restoredBytesPerFuel: 128,
  clearedBytesPerFuel: 32,
  /** The stack taken by the host's own frames between a call and one nested in it. */
  nestedCallStackBytes: 8 * 1024,
} as const
