import type { Codec, Field } from './types.js'

/**
 * `fields.ts` with its loops written out. V8 optimises a function for the shapes that it has met, so one for each
 * record is several times as fast as one for all. Only the names of fields, from this project's source, become code.
 */
export function fieldsCodec(fields: readonly Field[], isTuple: boolean): Codec<unknown> {
  const names = fields.map(([name]) => JSON.stringify(name))
  const writes = names.map((name, at) => `\${codec${at}.write(value[${name}], context)}`)
  const reads = names.map((name, at) => `${isTuple ? '' : `${name}: `}codec${at}.read(json[${at}], context)`)
  const source = `return {
    write: (value, context) => \`[${writes.join()}]\`,
    read: (json, context) => (${isTuple ? `[${reads.join()}]` : `{ ${reads.join()} }`}),
  }`
  return new Function(...names.map((_, at) => `codec${at}`), source)(...fields.map(([, codec]) => codec))
}
