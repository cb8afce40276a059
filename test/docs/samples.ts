/**
 * Runs the code samples of a Markdown page, in order, in one fresh project. The words after a fence's language say how:
 *
 *   file=PATH   writes the block to that file (any language)
 *   run         runs it (ts or sh); a block that is one `psephos dev` command runs until the page ends
 *   output      lines that the last run must have printed, where … stands for anything
 *   excerpt     a TypeScript fragment that is not run
 *
 * A line `cd FOLDER` holds for the rest of the page. All TypeScript that is written or run is also type-checked.
 */
import path from 'node:path'
import { Lexer, walkTokens } from 'marked'
import { Project } from '../packaging/project.js'

export function readSamples(markdown) {
  const samples = []
  walkTokens(Lexer.lex(markdown), (token) => {
    if (token.type !== 'code') return
    const [language, mark = ''] = (token.lang ?? '').split(/\s+/)
    const [action, file] = mark.split('=')
    const isTypeScript = language === 'ts' || language === 'typescript'
    const allowed = isTypeScript
      ? ['file', 'run', 'excerpt']
      : ['', 'file', 'output', 'excerpt', language === 'sh' && 'run']
    if (!allowed.includes(action)) {
      throw new Error(`"${token.lang}" needs a mark that test/docs/samples.ts knows:\n${token.text}`)
    }
    if (action !== '' && action !== 'excerpt') samples.push({ isTypeScript, action, file, text: token.text })
  })
  return samples
}

/** The shell block that is marked `sh excerpt NAME`. */
export function excerptOf(markdown, name) {
  const blocks = []
  walkTokens(Lexer.lex(markdown), ({ lang, text }) => void (lang === `sh excerpt ${name}` && blocks.push(text)))
  if (blocks.length !== 1) throw new Error(`expected one excerpt named ${name}, and found ${blocks.length}`)
  return blocks[0]
}

function expectOutput(expected, actual) {
  const squeeze = (text) => text.replace(/[ \t]+/g, ' ')
  for (const line of squeeze(expected).split('\n')) {
    const pattern = line
      .trim()
      .replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')
      .replaceAll('…', '.*')
    if (!new RegExp(pattern).test(squeeze(actual))) throw new Error(`expected the line\n${line}\nin\n${actual}`)
  }
}

/** `andThen` is given the project once the samples have run, while its network is still up. */
export async function runSamples(samples, andThen = undefined) {
  const project = new Project()
  project.link('node_modules/psephos', '.')
  project.link('node_modules/@psephos/sdk', 'packages/sdk')
  project.link('node_modules/.bin/psephos', 'dist/cli.js')
  const typeScriptFiles = new Set()
  let output = ''
  try {
    for (const [index, { isTypeScript, action, file = `sample-${index}.ts`, text }] of samples.entries()) {
      if (isTypeScript) typeScriptFiles.add(file)
      if (isTypeScript || action === 'file') project.write(file, `${text}\n`)
      if (action === 'output') expectOutput(text, output)
      if (action !== 'run') continue
      const dev = text.match(/^((?:npx )?psephos dev\b[^#\n]*)(#.*)?$/)?.[1]
      if (isTypeScript) output = await project.runTypeScript(file)
      else if (dev) await project.startDev(dev.replace(/^npx /, ''))
      else output = await project.run(text)
      project.cwd = path.join(project.cwd, text.match(/^cd (\S+)$/m)?.[1] ?? '.')
    }
    if (typeScriptFiles.size > 0) await project.typeCheck([...typeScriptFiles], { skipLibCheck: true })
    await andThen?.(project)
  } finally {
    await project.remove()
  }
}
