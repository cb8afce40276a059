/** Sorts the files of a browser bundle by what makes a page download them. */

/** Text that a piece keeps through any minifier. The first that matches names it. */
const MARKS = {
  sql: /sqlite3_step/,
  p256: /noble-curves/,
  transactions: /this transaction has ended/,
  shards: /_shards|no shard is named|may be home|batchAcross|CURSOR_EXPIRED/,
  governance: /_registry|enrol\\d|made by ledger\.encrypt/,
  past: /rowChanges|there is no block/,
  keyFiles: /psephos-key|would be read as/,
  secrets: /scrypt|hpke/i,
}

const importsOf = (text: string): string[] =>
  [...text.matchAll(/(?:from|import) ?"\.\/(.+?)"/g)].map(([, file]) => file)

/** Gives the texts of `first`, of each kind in `MARKS` and of the `rest`. `files` has each text by its file's name. */
export function piecesOf(files: Map<string, string>, entry: string): Record<string, string[]> {
  const first = new Set([entry])
  for (const file of first) for (const other of importsOf(files.get(file))) first.add(other)
  const pieces = Object.fromEntries(['first', ...Object.keys(MARKS), 'rest'].map((kind) => [kind, []]))
  for (const [file, text] of files) {
    const needsCurve = importsOf(text).some((other) => MARKS.p256.test(files.get(other)))
    const kind = needsCurve ? 'p256' : Object.keys(MARKS).find((kind) => MARKS[kind].test(text))
    pieces[first.has(file) ? 'first' : (kind ?? 'rest')].push(text)
  }
  return pieces
}
