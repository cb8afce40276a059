/** A file cannot be bundled. The message is one line that starts with the file and, if known, the line. */
export class BuildError extends Error {
  override readonly name = 'BuildError'
  readonly code = 'BUILD_FAILED'
}
