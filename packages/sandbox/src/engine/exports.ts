/** An address in the interpreter's memory. */
export type Pointer = number

/** The `QTS_` functions are quickjs-emscripten's C interface; the rest are added by the scripts in wasm/. */
export interface Exports {
  initialize(): void
  malloc(sizeBytes: number): Pointer
  free(block: Pointer): void
  QTS_NewRuntime(): Pointer
  QTS_RuntimeSetMaxStackSize(runtime: Pointer, sizeBytes: number): void
  QTS_NewContext(runtime: Pointer, intrinsics: number): Pointer
  QTS_NewFunction(context: Pointer, name: Pointer, length: number, isConstructor: number, id: number): Pointer
  QTS_Eval(context: Pointer, code: Pointer, length: number, file: Pointer, detectModule: number, flags: number): Pointer
  QTS_Call(context: Pointer, callee: Pointer, receiver: Pointer, count: number, values: Pointer): Pointer
  QTS_ResolveException(context: Pointer, value: Pointer): Pointer
  QTS_GetPropNumber(context: Pointer, value: Pointer, index: number): Pointer
  QTS_NewArrayBuffer(context: Pointer, block: Pointer, sizeBytes: number): Pointer
  QTS_GetArrayBuffer(context: Pointer, value: Pointer): Pointer
  QTS_GetArrayBufferLength(context: Pointer, value: Pointer): number
  QTS_GetUndefined(): Pointer
  QTS_FreeValuePointer(context: Pointer, value: Pointer): void
  trackRejections(runtime: Pointer): void
  newObject(context: Pointer): Pointer
  newArray(context: Pointer): Pointer
  /** Frees the string. */
  newAtom(context: Pointer, string: Pointer): number
  /** Frees the atom and the value. */
  define(context: Pointer, object: Pointer, atom: number, payload: number, tag: number): void
  /** Gives the lowest address that it cleared. */
  resetStack(): Pointer
  marksStart(): Pointer
  setPages(pages: number): void
  restoreMarked(firstBlock: number, endBlock: number): void
  fuel(): number
  setFuel(fuel: number): void
  depth(): number
  setDepth(bytes: number): void
  staticEnd(): Pointer
  heapStart(): Pointer
  heapEnd(): Pointer
}
