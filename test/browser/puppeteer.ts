import puppeteer from 'puppeteer-core'
import { findChromium, TOOLS } from '../../scripts/tools/find.js'
import { CHROMIUM_ARGS } from './chromium.js'

/** Playwright drives only its own build of Firefox. Puppeteer drives the one that people have, and Chromium alike. */
export function launch(name: 'Chromium' | 'Firefox') {
  const sandbox = process.getuid?.() === 0 ? ['--no-sandbox'] : []
  const options =
    name === 'Firefox'
      ? { browser: 'firefox', executablePath: TOOLS['firefox-esr']() }
      : { executablePath: findChromium(), pipe: true, args: [...CHROMIUM_ARGS, ...sandbox] }
  return puppeteer.launch({ ...options, acceptInsecureCerts: true, timeout: 120_000 })
}
