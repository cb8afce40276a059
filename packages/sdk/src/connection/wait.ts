/** How long one request, with all its steps, may go on. */
export interface Wait {
  readonly endUs: number
  readonly signal: AbortSignal | undefined
}
