/** A URL ends at a quote or a backslash, so a line of JSON stays JSON. */
const URL_REST = /:\/\/[^\s"\\]+/g
/** The first choice is a password that was typed with a bare `/`, `?` or `#` in it. */
const USER_INFO = /^:\/\/(?:[^/:[]*:(?!\d+(?:[/?#]|$)).*|[^/?#]*)@/
/** In a PKCS#11 URI. It may have been typed with spaces in it, so the rest of the line goes too. */
const PIN = /(pin-value=)[^"\\\n]*/gi

/** The text, with every URL's user, password, query and fragment hidden, and every PIN. For errors and logs. */
export function redactUrls(text: string): string {
  return text
    .replace(PIN, '$1***')
    .replace(URL_REST, (rest) => rest.replace(USER_INFO, '://***@').replace(/([?#]).+/, '$1***'))
}
