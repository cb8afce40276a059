import { isIPv6 } from 'node:net'

/**
 * What limits "for one address" count: an IPv4 address, or an IPv6 /64, since one machine may use all of that.
 * @param remote As a socket or a proxy gives it, with or without a port.
 */
export function holderOf(remote: string): string {
  const ip4 = /^(?:::ffff:)?(\d+(?:\.\d+){3})(?::\d+)?$/i.exec(remote)?.[1]
  const ip6 = remote.replace(/^\[(.*)\](:\d+)?$/, '$1').replace(/%.*/, '')
  if (ip4 || !isIPv6(ip6)) return ip4 ?? remote
  const [head = [], tail = []] = ip6.split('::').map((half) => half.split(':').filter(Boolean))
  const groups = [...head, ...Array<string>(8 - head.length - tail.length).fill('0'), ...tail]
  return `${groups
    .slice(0, 4)
    .map((group) => parseInt(group, 16).toString(16))
    .join(':')}::/64`
}
