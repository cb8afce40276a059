import { useSyncExternalStore } from 'react'
import { BASE } from './address.js'

function watch(listener: () => void): () => void {
  addEventListener('storage', listener)
  return () => removeEventListener('storage', listener)
}

/** A choice that this browser keeps for this node's explorer. A change shows at once in every tab. */
export function useStored(name: string): [string | undefined, (value: string | undefined) => void] {
  const key = name + BASE
  function store(value: string | undefined): void {
    if (value === undefined) localStorage.removeItem(key)
    else localStorage.setItem(key, value)
    // The browser tells only the other tabs.
    dispatchEvent(new StorageEvent('storage', { key }))
  }
  return [useSyncExternalStore(watch, () => localStorage.getItem(key) ?? undefined), store]
}
