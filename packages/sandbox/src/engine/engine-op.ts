/** The engine answers these operations itself. Those of a `Host` are not negative. */
export const EngineOp = {
  toBase64Url: -1,
  fromBase64Url: -2,
  decodeUtf8: -3,
  encodeUtf8: -4,
  /** Takes and gives a buffer of doubles. */
  math: -5,
  /** Takes two texts, and gives their order as a text. */
  collate: -6,
  /** Ends the call, as if its entry had returned this text. */
  finish: -7,
  /** Ends the call, as if its entry had thrown this value. */
  abort: -8,
  /** A call of `console`. The host is told of it, and not of its arguments, which are never looked at. */
  log: -9,
} as const
