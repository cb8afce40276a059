import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { basename, join } from 'node:path'
import { launchChromium } from '../browser/chromium.js'
import { root } from '../cluster/index.js'

const PAGE = `<!doctype html>
<link rel="icon" href="data:," />
<script type="module">
  import * as sdk from '@psephos/sdk'
  window.sdk = sdk
</script>`

/** Builds a page that imports the SDK, with Vite and no configuration, and opens it from an origin of its own. */
export async function openWebApp(project) {
  project.write('index.html', PAGE)
  const built = await project.run(`node '${root}node_modules/vite/bin/vite.js' build --assetsDir .`)
  const errors = built.match(/.*externalized.*/g) ?? []
  const server = createServer(({ url }, response) => {
    const file = basename(url) || 'index.html'
    response.setHeader('content-type', file.endsWith('.js') ? 'text/javascript' : 'text/html')
    response.end(readFileSync(join(project.folder, 'dist', file)))
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  const browser = await launchChromium()
  const page = await browser.newPage()
  page.on('pageerror', ({ message }) => errors.push(message))
  page.on('console', (message) => message.type() === 'error' && errors.push(message.text()))
  await page.goto(`http://127.0.0.1:${server.address().port}/`)
  return { page, errors, close: () => browser.close().then(() => server.close()) }
}
