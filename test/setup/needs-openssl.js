// pretest.ci.test.ts runs this in a Jest of its own.
import { execFileSync } from 'node:child_process'
import { needs } from '../jest/needs.js'

needs('openssl').test('openssl starts', () => void execFileSync('openssl', ['version']))
