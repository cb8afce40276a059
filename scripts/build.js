// Installs if needed, then builds whatever is out of date. Type declarations are slow, so they wait for --types.
import { installIfNeeded } from './install.js'
import { ifChanged } from './build/if-changed.js'

installIfNeeded()
await ifChanged('code', async () => (await import('./build/code.js')).buildCode())
if (process.argv.includes('--types')) {
  await ifChanged('types', async () => (await import('./build/types.js')).buildTypes())
}
