let loading: Promise<typeof import('./index.js')> | undefined

/** SQLite is many times the size of the rest of the SDK, so it is loaded on first use. */
export function loadSql(): NonNullable<typeof loading> {
  return (loading ??= import('./index.js').catch((error: unknown) => {
    loading = undefined
    throw error
  }))
}
