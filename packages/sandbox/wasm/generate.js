// Makes src/engine/quickjs.wasm from the published QuickJS build. With --check, fails if the file differs instead.
import { readFileSync, writeFileSync } from 'node:fs'
import binaryen from 'binaryen'
import loadWabt from 'wabt'
import { meter, readLayout } from './meter.js'
import { restoreNames } from './names.js'

const upstream = new URL(import.meta.resolve('@jitl/quickjs-wasmfile-release-sync/wasm'))
const target = new URL('../src/engine/quickjs.wasm', import.meta.url)
const { BulkMemory, BulkMemoryOpt, MutableGlobals, NontrappingFPToInt, SignExt } = binaryen.Features
const FEATURES = BulkMemory | BulkMemoryOpt | MutableGlobals | NontrappingFPToInt | SignExt
const wabt = await loadWabt()

const toText = (binary) => wabt.readWasm(binary, {}).toText({ foldExprs: false, inlineExport: false })

function toBinary(text) {
  const module = binaryen.parseText(text)
  module.setFeatures(FEATURES)
  if (!module.validate()) throw new Error('the metered module is not valid')
  return module.emitBinary()
}

const loader = readFileSync(new URL('emscripten-module.mjs', upstream), 'utf8')
const named = restoreNames(toText(readFileSync(upstream)), loader)
const binary = toBinary(meter(named, readLayout(named)))

if (!process.argv.includes('--check')) writeFileSync(target, binary)
else if (!readFileSync(target).equals(binary)) {
  console.error('quickjs.wasm is not what its sources make: run `npm run wasm`')
  process.exitCode = 1
}
