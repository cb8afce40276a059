// `npm start`, once the build is done: runs six replicas with the token example, and the demo on them.
import { fork } from 'node:child_process'
import { once } from 'node:events'
import { readFile, writeFile } from 'node:fs/promises'
import { createInterface } from 'node:readline'
import { pathToFileURL } from 'node:url'
import { transform } from 'esbuild'
import { root } from './root.js'

const cli = `${root}dist/cli.js`
const files = ['token.ts', 'token-rules.ts'].map((file) => `${root}examples/token/${file}`)

console.log('Starting six replicas, with the token contract and its policy…')
// A forked `psephos dev` ends when this process does, however that happens.
const dev = fork(cli, ['dev', ...files, ...process.argv.slice(2), '--json'], {
  stdio: ['ignore', 'pipe', 'inherit', 'ipc'],
})
dev.on('exit', (code) => process.exit(process.exitCode || (code ?? 1)))
for (const event of ['SIGINT', 'SIGTERM', 'disconnect']) process.on(event, () => dev.kill())

// Node 20 cannot run TypeScript. Inside this package, `psephos` resolves to the build.
const demo = `${root}dist/.demo.js`
await writeFile(demo, (await transform(await readFile(`${root}examples/demo.ts`, 'utf8'), { loader: 'ts' })).code)
const [{ runDemo }, [line]] = await Promise.all([
  import(pathToFileURL(demo).href),
  once(createInterface({ input: dev.stdout }), 'line'),
])

const network = JSON.parse(line)
if (network.ready) {
  await runDemo(network, cli)
  console.log('\nThe block lists are empty again. In another terminal, try:')
  console.log(`  npx psephos call token.transfer '{"to":"bob@member-2","amount":"5"}' --as alice`)
  console.log(`\nThe network runs until Ctrl-C. Explore it at ${network.explorer}`)
}
