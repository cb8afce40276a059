import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import path from 'node:path'
import { fileURLToPath, pathToFileURL } from 'node:url'

export const root = fileURLToPath(new URL('../..', import.meta.url))

const TSX = pathToFileURL(path.join(root, 'node_modules/tsx/dist/loader.mjs')).href
const STRICT = { strict: true, module: 'nodenext', target: 'es2023', noEmit: true }

/** A user's folder, outside this repository. */
export class Project {
  readonly folder = realpathSync(mkdtempSync(path.join(tmpdir(), 'psephos-project-')))
  /** Where files are written and scripts run. */
  cwd = this.folder
  private readonly background = []

  constructor() {
    this.write('package.json', '{ "private": true, "type": "module" }')
  }

  write(file, text) {
    writeFileSync(this.place(file), text)
  }

  link(file, target) {
    symlinkSync(path.join(root, target), this.place(file))
  }

  /** Gives standard output and error together, and fails with them unless the script succeeds. */
  async run(script) {
    const { child, output } = this.start(script)
    const [status] = await once(child, 'close')
    if (status !== 0) throw new Error(`${script}\nexited with ${status}:\n${output()}`)
    return output()
  }

  runTypeScript(file) {
    return this.run(`node --import '${TSX}' '${file}'`)
  }

  /** Checks the files as a strict user would, the published declarations included. */
  typeCheck(files, options = {}) {
    const types = { types: ['node'], typeRoots: [path.join(root, 'node_modules/@types')] }
    this.write('tsconfig.check.json', JSON.stringify({ files, compilerOptions: { ...STRICT, ...types, ...options } }))
    return this.run(`node '${root}node_modules/typescript/bin/tsc' -p tsconfig.check.json`)
  }

  /** Starts a `psephos dev` command, which runs until `remove`, and waits until it is ready. */
  async startDev(command) {
    await this.serve(`${command} --json`, /"ready":true/)
  }

  /** Starts a command that runs until `remove`, and gives the match once it has printed `ready`. */
  serve(command, ready) {
    const { child, output } = this.start(`exec ${command}`)
    const closed = once(child, 'close')
    this.background.push({ child, closed })
    return new Promise((resolve, reject) => {
      child.stdout.on('data', () => ready.test(output()) && resolve(ready.exec(output())))
      closed.then(() => reject(new Error(`${command} ended:\n${output()}`)))
    })
  }

  /** Ends what `serve` started, with SIGTERM, and gives the exit codes. */
  async stop() {
    const codes = []
    for (const { child, closed } of this.background.splice(0)) {
      child.kill()
      codes.push((await closed)[0])
    }
    return codes
  }

  async remove() {
    await this.stop()
    rmSync(this.folder, { recursive: true })
  }

  private place(file) {
    const full = path.join(this.cwd, file)
    mkdirSync(path.dirname(full), { recursive: true })
    return full
  }

  private start(script) {
    // `npm test` sets these for this repository. The user's npm must not inherit them.
    const inherited = Object.entries(process.env).filter(
      ([name]) => !/^(INIT_CWD|npm_(?!config_)|npm_config_local)/.test(name),
    )
    const PATH = `${this.cwd}/node_modules/.bin${path.delimiter}${process.env.PATH}`
    const child = spawn('bash', ['-e', '-o', 'pipefail', '-c', script], {
      cwd: this.cwd,
      env: { ...Object.fromEntries(inherited), PATH },
      stdio: ['ignore', 'pipe', 'pipe'],
    })
    let output = ''
    for (const stream of [child.stdout, child.stderr]) stream.setEncoding('utf8').on('data', (text) => (output += text))
    return { child, output: () => output }
  }
}
