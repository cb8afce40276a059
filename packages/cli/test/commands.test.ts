import { expect, test } from '@jest/globals'
import { Command } from 'commander'
import { COMMANDS, GROUPS } from '../src/commands/index.js'

test.each(Object.keys(COMMANDS))('psephos %s has an example that uses only its own options', async (path) => {
  const { default: definition } = await COMMANDS[path].load()
  const command = new Command().option('--json')
  definition.configure(command)
  const uses = [...definition.example.matchAll(new RegExp(`psephos ${path}\\b[^|&\\n]*`, 'g'))].map(([use]) => use)
  expect(uses).not.toEqual([])
  expect(command.options.map(({ long }) => long)).toEqual(
    expect.arrayContaining(uses.join(' ').match(/--[\w-]+/g) ?? []),
  )
  if (path.includes(' ')) expect(GROUPS).toHaveProperty(path.split(' ')[0])
})
