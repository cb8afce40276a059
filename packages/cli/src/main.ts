#!/usr/bin/env node
import { COMMANDS, GROUPS } from './commands/index.js'
import { runProgram } from './frame/program.js'

await runProgram(process.argv.slice(2), COMMANDS, GROUPS)
