// Makes src/engine/quickjs.wasm from the published QuickJS build. With --check, fails if the file differs instead.
import { readFileSync, writeFileSync } from 'node:fs'
import binaryen from 'binaryen'
import loadWabt from 'wabt'
import { addBuilders } from './builders.js'
import { meter, readLayout } from './meter.js'
import { restoreNames } from './names.js'
import { addNotices } from './notices.js'

const upstream = new URL(import.meta.resolve('@jitl/quickjs-wasmfile-release-sync/wasm'))
const target = new URL('../src/engine/quickjs.wasm', import.meta.url)
const { BulkMemory, BulkMemoryOpt, MutableGlobals, NontrappingFPToInt, SignExt } = binaryen.Features
const INLINE_MAX_SIZE = 30
const wabt = await loadWabt()

const toText = (binary) => wabt.readWasm(binary, {}).toText({ foldExprs: false, inlineExport: false })

/** Binaryen assembles the text because WABT's parser does not finish on a module nested this deeply. */
function toBinary(text, passes) {
  const module = binaryen.parseText(text)
  module.setFeatures(BulkMemory | BulkMemoryOpt | MutableGlobals | NontrappingFPToInt | SignExt)
  module.runPasses(passes)
  if (!module.validate()) throw new Error('the module is not valid')
  return module.emitBinary()
}

// Upstream optimizes for size, which leaves even a reference count's decrement as a call.
binaryen.setOptimizeLevel(3)
binaryen.setShrinkLevel(0)
binaryen.setAlwaysInlineMaxSize(INLINE_MAX_SIZE)
binaryen.setOneCallerInlineMaxSize(INLINE_MAX_SIZE)
binaryen.setFlexibleInlineMaxSize(INLINE_MAX_SIZE)

const loader = readFileSync(new URL('emscripten-module.mjs', upstream), 'utf8')
const named = restoreNames(toText(readFileSync(upstream)), loader)
const inlined = toText(
  toBinary(addBuilders(addNotices(named)), ['remove-unused-module-elements', 'inlining-optimizing']),
)
// Binaryen reads each marked store with a local of its own. Unless they are merged, frames outgrow their estimates.
const binary = toBinary(meter(inlined, readLayout(named)), [
  'simplify-locals-nostructure',
  'coalesce-locals',
  'reorder-locals',
  'optimize-instructions',
  'vacuum',
])

if (!process.argv.includes('--check')) writeFileSync(target, binary)
else if (!readFileSync(target).equals(binary)) {
  console.error('quickjs.wasm is not what its sources make: run `npm run wasm`')
  process.exitCode = 1
}
