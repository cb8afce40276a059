/** A URL ends at a quote or a backslash, so a line of JSON stays JSON. */
const URL_REST = /:\/\/[^\s"\\]+/g
/** The first choice is a password that was typed with a bare `/`, `?` or `#` in it. */
const USER_INFO = /^:\/\/(?:[^/:[]*:(?!\d+(?:[/?#]|$)).*|[^/?#]*)@/

/** The text, with the user, password, query and fragment of every URL in it hidden. For errors and logs. */
export function redactUrls(text: string): string {
  return text.replace(URL_REST, (rest) => rest.replace(USER_INFO, '://***@').replace(/([?#]).+/, '$1***'))
}
