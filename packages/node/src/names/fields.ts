import { describeIssue } from '@psephos/sdk/files'
import * as v from 'valibot'
import { suggestion } from './nearest.js'

/** An object in a file that people edit. A field that it does not know is refused, with the nearest that it does. */
export function knownFields<const Fields extends v.ObjectEntries>(
  fields: Fields,
): v.StrictObjectSchema<Fields, v.ErrorMessage<v.StrictObjectIssue>> {
  return v.strictObject(fields, (issue: v.StrictObjectIssue) => {
    const isUnknown = issue.expected === 'never'
    return describeIssue(issue) + (isUnknown ? suggestion(String(issue.input), Object.keys(fields)) : '')
  })
}
