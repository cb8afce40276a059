export function startProfile(path: string): Promise<() => Promise<void>>
