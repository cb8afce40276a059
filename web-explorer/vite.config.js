import { defineConfig } from 'vite'
import { viteLoaders } from '../scripts/build/loaders.js'

export default defineConfig({
  root: import.meta.dirname,
  base: './',
  logLevel: 'warn',
  plugins: viteLoaders,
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
    // SQLite, which only the console loads, is the largest.
    chunkSizeWarningLimit: 1600,
  },
})
