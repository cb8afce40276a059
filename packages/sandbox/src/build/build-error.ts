/** A file cannot be bundled. The message is one line that starts with the file and, if known, the line. */
export class BuildError extends Error {
  override readonly name = 'BuildError'
  readonly code = 'BUILD_FAILED'
  /** The author's files that the build read or looked for, one of which must change for it to succeed. */
  files: readonly string[] = []
}
