#!/usr/bin/env node
import { setFlagsFromString } from 'node:v8'
import { COMMANDS, GROUPS } from './commands/index.js'
import { runProgram } from './frame/program.js'

// Merely loading contracts would set V8 optimising the sandbox, which is a quarter of the CPU that a node takes to start.
setFlagsFromString('--wasm-tiering-budget=30000000')

await runProgram(process.argv.slice(2), COMMANDS, GROUPS)
