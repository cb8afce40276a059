/** Resolves on Ctrl-C, SIGTERM or a closed terminal, or once a parent that forked this process has gone. */
export function stopRequested(): Promise<void> {
  return new Promise((resolve) => {
    for (const event of ['SIGINT', 'SIGTERM', 'SIGHUP', 'disconnect']) process.on(event, () => resolve())
    process.channel?.unref()
    if (process.connected === false) resolve()
  })
}
