/** The functions that a statement may call. Any other might meet a number that it would round or cut. */
import { quote } from '@psephos/core/values'
import { badSql } from '../errors.js'
import { jsonOf } from './json.js'
import {
  boolean,
  call,
  counted,
  isWhole,
  kindOfAll,
  merge,
  oneOf,
  operand,
  orderable,
  textOf,
  truthOf,
  type Kind,
  type Ordering,
  type Term,
} from './terms.js'

export interface Call {
  name: string
  args: Term[]
  ordering: Ordering
  /** The call of this function, with whatever `distinct`, `filter` and `over` the statement gave. */
  write(name: string, args: readonly Term[]): string
}

type Translate = (call: Call) => Term

export function kindOfResult(operands: readonly Term[]): Kind {
  const kind = merge(kindOfAll(operands), 'whole')
  return isWhole(kind) ? kind : 'fraction'
}

function exact(as: string, counts: number[], kindOf: (operands: Term[]) => Kind): Translate {
  return ({ name, args, write }) => {
    if (!counts.includes(args.length)) throw badSql(`wrong number of arguments to function ${name}()`)
    const operands = args.map(operand)
    return { sql: write(`exact_${as}`, operands), kind: kindOf(operands) }
  }
}

function each(names: string, translate: Translate): [string, Translate][] {
  return names.split(' ').map((name) => [name, translate])
}

const onText = ({ name, args, write }: Call): string => write(name, args.map(textOf))
const whole = (): Kind => 'whole'
const kindOfRounded = (operands: Term[]): Kind => (operands.length === 1 ? 'whole' : kindOfResult(operands))

const extreme: Translate = ({ name, args: given, ordering, write }) => {
  const args = given.map(orderable)
  const kind = kindOfAll(args)
  if (!ordering.needsRank(kind))
    return { sql: write(name, args), kind, schema: args.length === 1 ? args[0]!.schema : undefined }
  return {
    sql: `exact_unrank(${write(
      name,
      args.map((arg) => call('exact_ranked', 'text', arg)),
    )})`,
    kind,
  }
}

const conditional: Translate = ({ name, args, write }) => {
  const isCondition = (at: number): boolean => at % 2 === 0 && at < args.length - 1
  const written = args.map((arg, at) => (isCondition(at) ? boolean(truthOf(arg)) : arg))
  return oneOf(
    write(name, written),
    args.filter((_, at) => !isCondition(at)),
  )
}

const nullIf: Translate = ({ args: [a, b, extra], ordering }) => {
  if (!a || !b || extra) throw badSql('wrong number of arguments to function nullif()')
  return oneOf(`iif(${ordering.compare(a, '=', b).sql}, null, ${a.sql})`, [a])
}

const FUNCTIONS = new Map<string, Translate>([
  ['sum', exact('sum', [1], kindOfResult)],
  [
    'total',
    (given) => ({
      ...exact('sum', [1], kindOfResult)(given),
      sql: `coalesce(${exact('sum', [1], whole)(given).sql}, 0.0)`,
    }),
  ],
  ['avg', exact('avg', [1], () => 'fraction')],
  ['abs', exact('abs', [1], kindOfResult)],
  ['sign', exact('sign', [1], () => 'integer')],
  ['round', exact('round', [1, 2], kindOfRounded)],
  ['trunc', exact('trunc', [1, 2], kindOfRounded)],
  ['floor', exact('floor', [1], whole)],
  ...each('ceil ceiling', exact('ceil', [1], whole)),
  ['div', exact('div', [2], whole)],
  ['mod', exact('mod', [2], kindOfResult)],
  ...each('min max', extreme),
  ...each('iif if', conditional),
  ['nullif', nullIf],
  ...each('coalesce ifnull', ({ name, args, write }) => oneOf(write(name, args), args)),
  ...each('first_value last_value nth_value lag lead', ({ name, args, write }) =>
    oneOf(
      write(name, args),
      args.filter((_, at) => at !== 1),
    ),
  ),
  ...each('count row_number rank dense_rank ntile', ({ name, args, write }) => counted(write(name, args))),
  ...each('percent_rank cume_dist', ({ name, args, write }) => ({ sql: write(name, args), kind: 'number' })),
  ['random', ({ name, args, write }) => ({ sql: write(name, args), kind: 'bigint' })],
  ...each('lower upper trim ltrim rtrim replace char hex concat concat_ws group_concat string_agg', (given) => ({
    sql: onText(given),
    kind: 'text',
  })),
  ...each('date time datetime strftime timediff json json_type json_patch json_remove', (given) => ({
    sql: onText(given),
    kind: 'text',
  })),
  ...each('substr substring', (given) => ({
    sql: onText(given),
    kind: given.args[0]?.kind === 'bytes' ? 'bytes' : 'text',
  })),
  ['unhex', (given) => ({ sql: onText(given), kind: 'bytes' })],
  ...each('length octet_length instr unicode json_array_length', (given) => counted(onText(given))),
  ...each('unixepoch julianday', (given) => ({
    ...counted(onText(given)),
    kind: given.name === 'unixepoch' && given.args.length < 2 ? 'integer' : 'number',
  })),
  ...each('like glob json_valid', (given) => boolean(onText(given))),
  ...each(
    'json_array json_object json_quote json_set json_insert json_replace json_group_array json_group_object',
    ({ name, args, write }) => ({
      sql: write(name, args.map(jsonOf)),
      kind: 'text',
    }),
  ),
])

export function translateCall(given: Call): Term {
  const translate = FUNCTIONS.get(given.name)
  if (translate) return translate(given)
  throw badSql(
    `no function is named ${quote(given.name)}; there are: ${[...FUNCTIONS.keys(), 'json_extract'].sort().join(', ')}`,
  )
}
