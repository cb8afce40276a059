import { contract, method, t, table } from 'psephos/contract'

export default contract({
  name: 'probe',
  state: { rows: table(t.unknown()) },
  methods: {
    compute: method({ text: t.string(), bytes: t.bytes() }, (ctx, { text, bytes }) => {
      const result = {
        text: [text.toLowerCase(), text.toUpperCase(), text.normalize('NFKD')],
        numbers: [Math.sin(1e5), Math.tan(1e22), 2 ** 0.1, -0, 1e21, 3n ** 200n],
        day: new Date(0).toString(),
        bytes: bytes.reverse(),
      }
      ctx.state.rows.put(text, result)
      return result
    }),
    // Each step reads a new key, so the point at which a limit stops it is part of the digest.
    misbehave: method({ how: t.enum('loop', 'recurse', 'allocate', 'throw') }, (ctx, { how }) => {
      const kept: ArrayBuffer[] = []
      let steps = 0
      const step = () => ctx.state.rows.has(steps++)
      const recurse = (): number => Number(step()) + recurse()
      if (how === 'recurse') recurse()
      if (how === 'throw') JSON.parse('{')
      for (;;) {
        step()
        if (how === 'allocate') kept.push(new ArrayBuffer(2 ** 20))
        else for (let turn = 0; turn < 5000; turn++);
      }
    }),
  },
})
