import type { Result } from './results.js'

/** The rows that differ only in how many transfers are outstanding. */
const ROWS = ['1', '16', '64', '256', 'peak', 'peak-no-gossip']
const SERIES = [
  { side: 'psephos', label: 'Psephos', colour: '#1f5fbf' },
  { side: 'cometbft', label: 'CometBFT, tuned', colour: '#b3541e' },
] as const
const [LEFT, RIGHT, TOP, BOTTOM] = [70, 620, 20, 340]

/** Both axes are logarithmic, over these powers of ten. */
const [X_POWERS, Y_POWERS] = [
  [1, 2, 3, 4],
  [0, 1, 2, 3, 4],
]
const x = (perSecond: number): number => Math.round(LEFT + ((Math.log10(perSecond) - 1) / 3.5) * (RIGHT - LEFT))
const y = (latencyMs: number): number => Math.round(BOTTOM - (Math.log10(latencyMs) / 4) * (BOTTOM - TOP))

const text = (atX: number, atY: number, anchor: string, words: string, more = ''): string =>
  `<text x="${atX}" y="${atY}" text-anchor="${anchor}"${more}>${words}</text>`

/** Median latency against throughput, as SVG. */
export function plotOf(results: readonly Result[]): string {
  const grid = [
    ...X_POWERS.map((power) => 10 ** power).flatMap((rate) => [
      `<path d="M${x(rate)} ${TOP}V${BOTTOM}" stroke="#ddd"/>`,
      text(x(rate), BOTTOM + 18, 'middle', rate.toLocaleString('en')),
    ]),
    ...Y_POWERS.map((power) => 10 ** power).flatMap((latencyMs) => [
      `<path d="M${LEFT} ${y(latencyMs)}H${RIGHT}" stroke="#ddd"/>`,
      text(LEFT - 6, y(latencyMs) + 4, 'end', `${latencyMs.toLocaleString('en')} ms`),
    ]),
  ]
  const curves = SERIES.flatMap(({ side, label, colour }, place) => {
    const points = ROWS.flatMap((row) => {
      const figures = results.find((result) => result.row === row)?.[side]
      return figures ? [[x(figures.perSecond!.median), y(figures.p50Ms!.median)]] : []
    })
    if (points.length === 0) return []
    return [
      `<polyline points="${points.join(' ')}" fill="none" stroke="${colour}" stroke-width="2"/>`,
      ...points.map(([atX, atY]) => `<circle cx="${atX}" cy="${atY}" r="4" fill="${colour}"/>`),
      text(LEFT + 12, TOP + 24 + 20 * place, 'start', label, ` fill="${colour}" font-weight="bold"`),
    ]
  })
  return [
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 640 390" font-family="sans-serif" font-size="13">',
    '<rect width="640" height="390" fill="#fff"/>',
    ...grid,
    ...curves,
    text((LEFT + RIGHT) / 2, BOTTOM + 40, 'middle', 'median latency against transfers a second'),
    '</svg>\n',
  ].join('\n')
}
