const dot = (x: number, y: number, r: number) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`

/** Strokes on a grid of 16. */
const PATHS = {
  check: 'M3.5 8.5l3 3 6-7',
  cross: 'M4.5 4.5l7 7M11.5 4.5l-7 7',
  dash: 'M4.5 8h7',
  down: 'M4.5 6.5L8 10l3.5-3.5',
  unequal: 'M3.5 6h9M3.5 10h9M10.5 3l-5 10',
  copy: 'M6 6h7.5v7.5H6zM3.5 10h-1V2.5H10v1',
  download: 'M8 2v8.5M4.5 7L8 10.5 11.5 7M2.5 13.5h11',
  search: `${dot(7, 7, 4.5)}M10.5 10.5l3.5 3.5`,
  shield: 'M8 1.5l5.5 2v4c0 3.3-2.2 5.8-5.5 7-3.3-1.2-5.5-3.7-5.5-7v-4zM5.5 8l1.8 1.8 3.2-3.6',
  warning: 'M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.01',
  info: `${dot(8, 8, 6.5)}M8 7.5V11M8 5v.01`,
  theme: `${dot(8, 8, 6)}M8 2v12M8 5h5M8 8h6M8 11h5`,
  pebbles:
    [
      [4, 4],
      [12, 4],
      [4, 12],
    ]
      .map(([x, y]) => dot(x!, y!, 2.6) + dot(x!, y!, 1.5) + dot(x!, y!, 0.5))
      .join('') + dot(12, 12, 2.6),
}

export type IconName = keyof typeof PATHS

export function Icon({ name }: { name: IconName }) {
  return (
    <svg className="icon" viewBox="0 0 16 16" aria-hidden>
      <path d={PATHS[name]} />
    </svg>
  )
}
