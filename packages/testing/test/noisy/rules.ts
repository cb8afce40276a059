export function checkShare(share) {
  if (share > 100) throw new RangeError('over 100')
}

export function checkAll(shares) {
  for (const share of shares) checkShare(share)
}
