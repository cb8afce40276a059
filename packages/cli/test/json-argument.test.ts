import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, expect, test } from '@jest/globals'
import { readJsonArgument } from '../src/frame/json-argument.js'

const folder = mkdtempSync(join(tmpdir(), 'psephos-'))
afterAll(() => rmSync(folder, { recursive: true }))

function saved(contents) {
  writeFileSync(join(folder, 'a.json'), contents)
  return `@${join(folder, 'a.json')}`
}

test('a file with a byte-order mark and CRLF gives what is typed', async () => {
  expect(await readJsonArgument(saved('\ufeff{\r\n"to": "漢"\r\n}\r\n'))).toEqual(await readJsonArgument('{"to":"漢"}'))
})

test.each([
  ['UTF-16', () => saved(Buffer.from('\ufeff{}', 'utf16le')), /a\.json is not UTF-8/],
  ['Latin-1', () => saved(Buffer.from('{"to":"é"}', 'latin1')), /a\.json is not UTF-8/],
  ['an empty file', () => saved(''), /a\.json is not JSON/],
  ['a number that would be rounded', () => '{"value":9007199254740993}', /^value: the number 9007199254740993 would/],
  ['such a number in a file', () => saved('{"a":[0.1,1e400]}'), /a\.json: a\[1\]: the number 1e400 would/],
  ['a missing file', () => '@absent.json', /^absent\.json does not exist/],
  ['a file named with no @', () => 'a.json', /@FILE/],
])('%s is refused with its cause', (_, given, message) => expect(readJsonArgument(given())).rejects.toThrow(message))
