// The published module has one-letter import and export names. Its loader script is the only record of what they mean.

const IMPORTS = {
  callHost: /(\w+):function\([\w,]*\)\{return \w+\.callbacks\.callFunction\(/g,
  releaseHostFunction: /(\w+):function\([\w,]*\)\{\w+\.callbacks\.freeHostRef\(/g,
  growMemory: /(\w+):\w+=>\{var \w+=\w+\.length;\w+>>>=0;if\(2147483648</g,
  now: /(\w+):\(\)=>Date\.now\(\)/g,
  localTime: /(\w+):function\(\w+,\w+\)\{\w+=-9007199254740992>/g,
  setTimezone: /(\w+):\([\w,]*\)=>\{var \w+=\(new Date\)\.getFullYear\(\)/g,
  environmentSize: /(\w+):\(\w+,\w+\)=>\{var \w+=\w+\(\);\w+\[\w+>>2\]=\w+\.length/g,
}

const EXPORTS = [
  'free',
  'malloc',
  'QTS_Call',
  'QTS_DefineProp',
  'QTS_Eval',
  'QTS_FreeValuePointer',
  'QTS_GetArrayBuffer',
  'QTS_GetArrayBufferLength',
  'QTS_GetPropNumber',
  'QTS_GetUndefined',
  'QTS_NewArray',
  'QTS_NewArrayBuffer',
  'QTS_NewContext',
  'QTS_NewFunction',
  'QTS_NewObject',
  'QTS_NewRuntime',
  'QTS_ResolveException',
  'QTS_RuntimeSetMaxStackSize',
]

/** The first group of the only match. Anything else means that the upstream build has changed. */
export function only(text, pattern) {
  const matches = [...text.matchAll(pattern)]
  if (matches.length !== 1) throw new Error(`expected one match of ${pattern}, found ${matches.length}`)
  return matches[0][1]
}

/** Names the imports and exports that the engine uses, and drops the other exports. */
export function restoreNames(wat, loader) {
  const imports = new Map(Object.entries(IMPORTS).map(([name, pattern]) => [only(loader, pattern), name]))
  const exports = new Map(EXPORTS.map((name) => [only(loader, new RegExp(`\\._${name}=\\w+\\.([\\w$]+)`, 'g')), name]))
  exports.set(only(loader, /=!0;\w+\.(\w+)\(\);\w+\?\.\(\w+\);\w+\.onRuntimeInitialized/g), 'initialize')
  return wat
    .replace(/\(import "\w+" "(\w+)" \((\w+)/g, (_, short, kind) => {
      return `(import "host" "${kind === 'memory' ? 'memory' : (imports.get(short) ?? 'unsupported')}" (${kind}`
    })
    .replace(/^ *\(export "([\w$]+)"(.*\n)/gm, (_, short, rest) =>
      exports.has(short) ? `  (export "${exports.get(short)}"${rest}` : '',
    )
}
