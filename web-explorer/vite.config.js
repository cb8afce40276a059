import { defineConfig } from 'vite'

export default defineConfig({
  root: import.meta.dirname,
  base: './',
  logLevel: 'warn',
  resolve: { tsconfigPaths: true },
  build: {
    outDir: '../dist/explorer',
    emptyOutDir: true,
    // The content security policy allows no data: URLs.
    assetsInlineLimit: 0,
    target: ['chrome123', 'firefox121', 'safari17.5'],
    license: { fileName: 'THIRD-PARTY-LICENSES.txt' },
    // "use client" means nothing to an application with no server rendering.
    rolldownOptions: { checks: { moduleLevelDirective: false } },
    reportCompressedSize: false,
    chunkSizeWarningLimit: 800,
  },
})
