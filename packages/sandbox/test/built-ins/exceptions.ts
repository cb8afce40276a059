/** These end the call whatever they are given. */
export const REFUSED =
  /^(Math\.random|Date\.now|(Number|BigInt|Date|Array|TypedArray)\.prototype\.toLocale\w+|RegExp\.(\$.|input|last\w+|\w+Context)|Promise\.(reject|any))$/

/** For a typed array these throw as the latest standard says, which Node 20 does not. */
export const STRICTER = ['Object.seal', 'TypedArray.prototype.with']

/** QuickJS's own, which no standard has. */
export const UNLIKE = /^(InternalError\b|Function\.prototype\.(fileName|lineNumber|columnNumber)$)/

/** Members that read as undefined: V8's own, and those that came after ES2023. */
export const ONLY_IN_NODE =
  /^(Error\.(stackTraceLimit|prepareStackTrace)|Symbol\.(async)?[dD]ispose|Array\.fromAsync|JSON\.(isR|r)awJSON|Uint8Array\..*(Hex|Base64)|\w*Iterator\.prototype\.Symbol\.dispose|Date\.prototype\.toTemporalInstant|Text(En|De)coder\.prototype\.(nodejs.*|Symbol\.toStringTag|fatal|ignoreBOM))$/

const items = '[1, 2, 3].values()'
const set = (method: string, expected: string) => [
  `((r) => r.size ? [...r] : r)(new Set([1, 2]).${method}(new Set([2, 3])))`,
  expected,
]
const halfBytes = 'new DataView(Uint8Array.of(62, 0).buffer)'

/** By name, a use and its result. */
export const NEWER = {
  'Error.isError': ['[Error.isError(new TypeError()), Error.isError({})]', 'true,false'],
  'Object.groupBy': ['JSON.stringify(Object.groupBy([1, 2, 3], (n) => n % 2))', '{"0":[2],"1":[1,3]}'],
  'Map.groupBy': ['Map.groupBy([1, 2, 3], (n) => n % 2).get(1)', '1,3'],
  'Set.groupBy': ['Set.groupBy([1, 2, 3], (n) => n % 2).get(1)', '1,3'],
  Iterator: [`${items} instanceof Iterator`, 'true'],
  'Iterator.from': ['Iterator.from("ab").toArray()', 'a,b'],
  'Iterator.concat': ['[...Iterator.concat([1], [2])]', '1,2'],
  'Iterator.prototype.Symbol.toStringTag': ['Iterator.prototype[Symbol.toStringTag]', 'Iterator'],
  'Iterator.prototype.drop': [`[...${items}.drop(1)]`, '2,3'],
  'Iterator.prototype.take': [`[...${items}.take(2)]`, '1,2'],
  'Iterator.prototype.filter': [`[...${items}.filter((n) => n % 2)]`, '1,3'],
  'Iterator.prototype.map': [`[...${items}.map((n, at) => n * at)]`, '0,2,6'],
  'Iterator.prototype.flatMap': [`[...${items}.flatMap((n) => [n, 0])]`, '1,0,2,0,3,0'],
  'Iterator.prototype.every': [`${items}.every((n) => n < 3)`, 'false'],
  'Iterator.prototype.some': [`${items}.some((n) => n > 2)`, 'true'],
  'Iterator.prototype.find': [`${items}.find((n) => n > 1)`, '2'],
  'Iterator.prototype.forEach': [`let sum = 0; ${items}.forEach((n) => (sum += n)); sum`, '6'],
  'Iterator.prototype.reduce': [`${items}.reduce((a, b) => a - b)`, '-4'],
  'Iterator.prototype.toArray': [`${items}.toArray()`, '1,2,3'],
  'Math.f16round': ['Math.f16round(5.05)', '5.05078125'],
  'Math.sumPrecise': ['Math.sumPrecise([1e20, 0.1, -1e20])', '0.1'],
  'RegExp.escape': ['RegExp.escape("a.b")', '\\x61\\.b'],
  'Map.prototype.getOrInsert': ['new Map([[1, 2]]).getOrInsert(1, 3)', '2'],
  'Map.prototype.getOrInsertComputed': ['new Map().getOrInsertComputed(1, (n) => n + 1)', '2'],
  'WeakMap.prototype.getOrInsert': ['new WeakMap().getOrInsert({}, 3)', '3'],
  'WeakMap.prototype.getOrInsertComputed': ['new WeakMap().getOrInsertComputed([1], String)', '1'],
  'Set.prototype.isDisjointFrom': set('isDisjointFrom', 'false'),
  'Set.prototype.isSubsetOf': set('isSubsetOf', 'false'),
  'Set.prototype.isSupersetOf': set('isSupersetOf', 'false'),
  'Set.prototype.intersection': set('intersection', '2'),
  'Set.prototype.difference': set('difference', '1'),
  'Set.prototype.symmetricDifference': set('symmetricDifference', '1,3'),
  'Set.prototype.union': set('union', '1,2,3'),
  'ArrayBuffer.prototype.detached': ['const old = new ArrayBuffer(1); old.transfer(); old.detached', 'true'],
  'ArrayBuffer.prototype.transfer': ['new Uint8Array(Uint8Array.of(7).buffer.transfer(2))', '7,0'],
  'ArrayBuffer.prototype.transferToFixedLength': ['SAMPLES.ArrayBuffer().transferToFixedLength().resizable', 'false'],
  Float16Array: ['Float16Array.of(5.05, 1e5)', '5.05078125,Infinity'],
  'Float16Array.BYTES_PER_ELEMENT': ['Float16Array.BYTES_PER_ELEMENT', '2'],
  'Float16Array.prototype.BYTES_PER_ELEMENT': ['new Float16Array().BYTES_PER_ELEMENT', '2'],
  'DataView.prototype.getFloat16': [`${halfBytes}.getFloat16(0)`, '1.5'],
  'DataView.prototype.setFloat16': [`const view = ${halfBytes}; view.setFloat16(0, 1); view.getUint8(0)`, '60'],
  'Promise.try': ['let ran = false; Promise.try(() => (ran = true)); ran', 'true'],
  'Promise.withResolvers': ['Object.keys(Promise.withResolvers())', 'promise,resolve,reject'],
}
