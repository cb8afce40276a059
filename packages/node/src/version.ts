import manifest from '../../../package.json' with { type: 'json' }

/** The release of Psephos. */
export const VERSION: string = manifest.version
