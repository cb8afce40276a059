import { chromium } from 'playwright-core'
import { findChromium } from '../../scripts/tools/find.js'

export const CHROMIUM_ARGS = [
  '--disable-gpu',
  '--disable-quic',
  '--disable-background-networking',
  '--disable-component-update',
]

export function launchChromium() {
  const executablePath = findChromium()
  if (!executablePath) throw new Error('browser tests need Chromium: `npm test` gets it, or name one in CHROMIUM')
  return chromium.launch({ executablePath, args: CHROMIUM_ARGS })
}
