// The benchmark, which is type-checked, launches the browser too.
export function findChromium(): string | undefined
