// Watches what a process receives over libp2p, once it is decrypted. The transport makes each frame's text with
// `toString`, from a buffer in which the frame's length comes just before it (packages/transport/src/framing.ts).
export function onFrame(listener) {
  const { toString } = Buffer.prototype
  Buffer.prototype.toString = function (encoding, start, end) {
    const text = toString.apply(this, arguments)
    if (encoding === 'utf8' && start >= 4 && this.readUInt32BE(start - 4) === end - start) listener(text)
    return text
  }
}
