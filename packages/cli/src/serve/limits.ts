/** docs/limits.md lists each. */
export const SERVE_LIMITS = {
  /** Room for the largest arguments with every character escaped, as Python's `json` writes them. */
  bodyBytes: 8 * 1024 * 1024,
  /** How long a request may take to arrive. */
  requestMs: 30_000,
  connections: 16_384,
  /** Open at once, for one key. */
  streams: 256,
}
