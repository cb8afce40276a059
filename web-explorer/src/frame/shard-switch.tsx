import { useEffect, useRef } from 'react'
import { Link } from 'wouter'
import { useShards } from '../node/shards.js'
import { Icon } from '../widgets/icon.js'
import { Text } from '../widgets/text.js'

/**
 * Another shard is another node, with sessions of its own. So these are plain links, and this page asks it nothing.
 * @param path The page to open there.
 */
export function ShardSwitch({ path }: { path: string }) {
  const { own, areSeveral, explorers } = useShards()
  const menu = useRef<HTMLDetailsElement>(null)
  useEffect(() => {
    function close(event: Event): void {
      const isOver =
        event instanceof KeyboardEvent ? event.key === 'Escape' : !menu.current?.contains(event.target as Node)
      if (isOver) menu.current?.removeAttribute('open')
    }
    const listening = new AbortController()
    for (const type of ['click', 'keydown']) addEventListener(type, close, listening)
    return () => listening.abort()
  }, [])
  if (!areSeveral) return null
  const name = (
    <>
      <span className="muted">Shard</span> <Text>{own}</Text>
    </>
  )
  if (explorers.size === 0) {
    return (
      <Link href="/shards" className="shard">
        {name}
      </Link>
    )
  }
  return (
    <details ref={menu} className="switch">
      <summary className="shard">
        {name}
        <Icon name="down" />
      </summary>
      <ul aria-label="Your member’s other shards">
        {[...explorers].map(([other, url]) => (
          <li key={other}>
            <a href={url + path}>
              <Text>{other}</Text>
            </a>
          </li>
        ))}
      </ul>
    </details>
  )
}
