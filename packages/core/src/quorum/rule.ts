import { encode, integer, list, Malformed, mapped, text, tuple, type Codec } from '../encoding/codec.js'
import { LIMITS } from '../limits.js'

/**
 * A quorum rule: the weights of the parts that are met must add up to `threshold`. A part is a member's name, met by
 * that member's approval, or another rule. `members`, `atLeast`, `all`, `any` and the rest all come down to this.
 */
export interface Rule {
  threshold: number
  parts: readonly (readonly [part: string | Rule, weight: number])[]
}

export function isRuleMet(rule: Rule, approving: ReadonlySet<string>): boolean {
  let weightMet = 0
  for (const [part, weight] of rule.parts) {
    if (typeof part === 'string' ? approving.has(part) : isRuleMet(part, approving)) weightMet += weight
  }
  return weightMet >= rule.threshold
}

export function membersNamedBy(rule: Rule): string[] {
  return [...new Set(rule.parts.flatMap(([part]) => (typeof part === 'string' ? part : membersNamedBy(part))))]
}

function ruleCodecOfDepth(depth: number): Codec<Rule> {
  const name = text(64)
  const inner = depth > 1 ? ruleCodecOfDepth(depth - 1) : undefined
  const part: Codec<string | Rule> = {
    write: (value) => (typeof value === 'string' ? name.write(value, undefined) : inner!.write(value, undefined)),
    read(json) {
      if (typeof json === 'string') return name.read(json, undefined)
      if (!inner) throw new Malformed(`expected a rule at most ${LIMITS.ruleDepth} deep`)
      return inner.read(json, undefined)
    },
  }
  const shape = tuple(integer, list(tuple(part, integer), LIMITS.members))
  return {
    write: (rule) => shape.write([rule.threshold, rule.parts], undefined),
    read(json) {
      const [threshold, parts] = shape.read(json, undefined)
      return { threshold, parts }
    },
  }
}

const anyRuleCodec = ruleCodecOfDepth(LIMITS.ruleDepth)

export function ruleLength(rule: Rule | null): number {
  return rule ? encode(anyRuleCodec, rule).length : 0
}

export const ruleCodec = mapped(
  anyRuleCodec,
  (rule) => {
    if (ruleLength(rule) <= LIMITS.ruleLength) return rule
    throw new Malformed(`expected a rule of at most ${LIMITS.ruleLength} characters`)
  },
  (rule) => rule,
)
