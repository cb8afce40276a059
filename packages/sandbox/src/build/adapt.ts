/**
 * Some libraries ask for the clock or the locale where the answer changes none of their results, or where the sandbox
 * has only one. The bundler gives them that answer. Whatever does depend on either is still refused when it runs.
 */

interface Adaptation {
  /** Of the package's files. */
  readonly path: RegExp
  readonly edits: readonly (readonly [found: string, instead: string])[]
}

const ADAPTATIONS: readonly Adaptation[] = [
  {
    path: /\/node_modules\/lodash(-es|\.\w+)?\//,
    // It times a function of its own, to skip it when it is hot. With this clock it never is.
    edits: [['nativeNow = Date.now', 'nativeNow = ((time) => () => (time += 1000))(0)']],
  },
  {
    path: /\/node_modules\/luxon\//,
    edits: [
      ['new Intl.DateTimeFormat().resolvedOptions().locale', '"en-US"'],
      ['new Intl.DateTimeFormat().resolvedOptions().timeZone', '"UTC"'],
      // The present is its first guess at a zone's offset, and the time of an invalid date. It matters only with no year.
      ['zoneOffsetTs = Settings.now()', 'zoneOffsetTs = 0'],
      ['isUndefined(config.ts) ? Settings.now()', 'isUndefined(config.ts) ? (invalid ? 0 : Settings.now())'],
      ['tsNow = Settings.now()', 'tsNow = isUndefined(normalized.year ?? normalized.weekYear) ? Settings.now() : 0'],
    ],
  },
]

export function adapt(file: string, source: string): string {
  const { edits = [] } = ADAPTATIONS.find(({ path }) => path.test(file.replaceAll('\\', '/'))) ?? {}
  return edits.reduce((text, [found, instead]) => text.replace(found, instead), source)
}
