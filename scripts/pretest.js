// Before `npm test`: gets the browser, and says which tools are missing. npm puts Playwright's command on the PATH.
import { installIfNeeded } from './install.js'
import { needsEveryTool, TOOLS } from './tools/find.js'
import { getChromium, getFromDebian } from './tools/get.js'

const missingTools = () => Object.keys(TOOLS).filter((name) => !TOOLS[name]())

function stop(problem) {
  console.error(problem)
  process.exit(1)
}

installIfNeeded()
if (needsEveryTool() && missingTools().length > 0) getFromDebian(missingTools())
const missing = missingTools().join(', ')
if (missing && needsEveryTool()) stop(`Could not install ${missing}, and this run may skip no test.`)
if (missing) console.error(`Not installed: ${missing}. Tests that need them are skipped, and named at the end.`)
if (!getChromium()) {
  stop(
    'Could not get a Chromium that starts. Install one (on Debian: sudo apt-get install chromium), or name one in ' +
      'CHROMIUM.\nTo run tests that need no browser: npm run build && npm run jest -- PATH',
  )
}
