import { runInContext } from 'node:vm'
import { TestEnvironment } from 'jest-environment-node'

/** Built-ins that hot loops name, and that no test replaces. */
const BUILT_INS =
  `Array ArrayBuffer BigInt Boolean Buffer DataView Error Float64Array Int32Array JSON Map Math Number Object
  Promise Reflect Set String Symbol Uint16Array Uint32Array Uint8Array WeakMap WeakSet`.split(/\s+/)

/** In Jest's context, each use of a global is a call into Node.js's C++. A constant of the same name hides it. */
export default class extends TestEnvironment {
  constructor(...parameters) {
    super(...parameters)
    runInContext(`const { ${BUILT_INS} } = globalThis`, this.getVmContext())
  }
}
