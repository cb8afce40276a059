// `npm start`, once the build is done: runs six replicas with the token example, and on a new network the demo.
import { readFile, writeFile } from 'node:fs/promises'
import { dirname } from 'node:path'
import { pathToFileURL } from 'node:url'
import { transform } from 'esbuild'
import { cli, startDev } from './dev.js'
import { root } from './root.js'

const files = ['token.ts', 'token-rules.ts'].map((file) => `${root}examples/token/${file}`)

console.log('Starting the replicas, with the token contract and its policy…')
const { started } = startDev([...files, ...process.argv.slice(2)])

// Node 20 cannot run TypeScript. Inside this package, `psephos` resolves to the build.
const demo = `${root}dist/.demo.js`
await writeFile(demo, (await transform(await readFile(`${root}examples/demo.ts`, 'utf8'), { loader: 'ts' })).code)
const [{ runDemo }, network] = await Promise.all([import(pathToFileURL(demo).href), started])

if (network.ready) {
  // The demo mints coins and sets block lists, so it keeps off a network that someone has used.
  if (!network.isNew) {
    console.log(
      `\nThis network is as you left it. To see the demo again, stop it and remove ${dirname(network.profile)}`,
    )
  } else if (network.nodes.length === 6) {
    await runDemo(network, cli).then(
      () => console.log('\nThe block lists are empty again.'),
      ({ message }) => console.error(`\nThe demo stopped early: ${message}`),
    )
  }
  console.log('\nIn another terminal, try:')
  console.log(`  npx psephos call token.transfer '{"to":"bob@member-2","amount":"5"}' --as alice`)
  console.log(`\nThe network runs until Ctrl-C. Explore it at ${network.explorer}`)
}
