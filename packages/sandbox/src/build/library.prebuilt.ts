import { fileURLToPath } from 'node:url'

/** `psephos/contract`, `psephos/policies` and the guest runtime as a few JavaScript modules, by file name. */
export default async function buildLibrary(): Promise<Record<string, string>> {
  const { build } = await import('esbuild')
  const { outputFiles } = await build({
    absWorkingDir: fileURLToPath(new URL('../../../contract/src', import.meta.url)),
    entryPoints: {
      index: 'index.ts',
      system: 'system.ts',
      guest: 'guest/index.ts',
      policies: '../../../contracts/policies/index.ts',
    },
    alias: {
      'psephos/contract': './index.ts',
      '@scure/base': fileURLToPath(new URL('guest-base64.ts', import.meta.url)),
    },
    outdir: '.',
    write: false,
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'neutral',
    target: 'es2023',
    tsconfigRaw: {},
  })
  return Object.fromEntries(outputFiles.map(({ path, text }) => [path.split(/[\\/]/).at(-1), text]))
}
