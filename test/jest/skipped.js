/** A reporter that ends the run by naming each test that needs.js skipped. Jest only counts them. */
export default class {
  onRunComplete(_, { testResults: files }) {
    const skipped = files
      .flatMap(({ testResults }) => testResults)
      .filter(({ status, fullName }) => status === 'pending' && fullName.includes(' [needs '))
    for (const { fullName } of skipped) process.stderr.write(`Skipped: ${fullName}\n`)
  }
}
