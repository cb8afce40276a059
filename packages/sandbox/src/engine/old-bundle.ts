// A bundle carries the guest library that it was built with, and in that of 0.1.0 `fail` only throws. These find it in
// the minified text, which is the same in every such bundle but for its names.

const NAME = '[\\w$]{1,8}'
const FAILURE =
  /([\w$]{1,8})=class extends Error\{constructor\(([\w$]+),([\w$]+),([\w$]+)=\2\)\{super\(\4\)[,;]this\.reason=\2[,;]this\.data=\3;?\}reason;data\}/
const END = /\}\)\(\);\s*$/

/** For a bundle of 0.1.0, the same with a `fail` that ends the call. Nothing moves, so its source map still holds. */
export function mendOldBundle(code: string): string | undefined {
  const failure = FAILURE.exec(code)?.[1]
  if (failure === undefined) return undefined
  const type = failure.replaceAll('$', '\\$&')
  const report = new RegExp(
    `if\\(!\\((${NAME}) instanceof ${type}\\)\\)throw \\1;return (${NAME}\\+JSON\\.stringify\\(\\[[^\\]]{0,200}\\]\\))`,
  ).exec(code)
  if (!report) return undefined
  const fail = new RegExp(`function (${NAME})\\((${NAME}),(${NAME})\\)\\{throw new ${type}\\(\\2,\\3\\)\\}`).exec(
    code,
  )?.[1]
  if (fail === undefined) return code
  // The later of two declarations wins. While the top level runs, `__end` is not yet set, and `fail` only throws.
  const mended = `;var __end=__psephos.end;function ${fail}(__reason,__data){
    __end?.(()=>(${report[1]}=>${report[2]})(new ${failure}(__reason,__data)));throw new ${failure}(__reason,__data)}`
  return code.replace(END, (end) => `\n${mended}${end}`)
}
