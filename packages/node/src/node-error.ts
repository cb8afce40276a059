/** Something that an operator can put right. The message is one line that says how. */
export class NodeError extends Error {
  override name = 'NodeError'

  constructor(
    readonly code:
      | 'FOLDER_IN_USE'
      | 'PORT_IN_USE'
      | 'NOT_RUNNING'
      | 'INVALID_ARGUMENT'
      | 'INVALID_FOLDER'
      | 'BLOCK_DAMAGED'
      | 'DATABASE_DAMAGED'
      | 'AUDIT_FAILED',
    message: string,
  ) {
    super(message)
  }
}

export function inUse(path: string): NodeError {
  return new NodeError('FOLDER_IN_USE', `another process has ${path} open: stop it first`)
}
