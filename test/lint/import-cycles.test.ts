import { expect, test } from '@jest/globals'
import { Project, root } from '../packaging/project.js'

test('the linter names each import cycle, through types and re-exports too, and nothing else', async () => {
  const project = new Project()
  const files = {
    'a.ts': "import './leaf.js'\nimport type { B } from './b.js'",
    'b.ts': "export * from './c.js'",
    'c.tsx': "export type B = typeof import('./a.js')",
    'above.ts': "import './a.js'\nimport './leaf.js'",
    'leaf.ts': "// import './a.js'",
  }
  for (const [name, text] of Object.entries(files)) project.write(`contracts/${name}`, text)
  try {
    const lint = `node '${root}node_modules/eslint/bin/eslint.js' --config '${root}eslint.config.js' --format json .`
    const found = JSON.parse(await project.run(`${lint} || true`))
      .flatMap(({ messages }) => messages)
      .filter(({ ruleId }) => ruleId === 'psephos/no-import-cycle')
    expect(found.map(({ line, message }) => [line, message])).toEqual([
      [2, 'Import cycle: a.ts → b.ts → c.tsx → a.ts.'],
      [1, 'Import cycle: b.ts → c.tsx → a.ts → b.ts.'],
      [1, 'Import cycle: c.tsx → a.ts → b.ts → c.tsx.'],
    ])
  } finally {
    await project.remove()
  }
})
