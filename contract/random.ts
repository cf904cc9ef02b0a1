/** Returns numbers in [0, 1). */
export type Random = () => number;

function mix(value: number): number {
  let bits = Math.imul(value ^ (value >>> 16), 0x7feb352d);
  bits = Math.imul(bits ^ (bits >>> 15), 0x846ca68b);
  return (bits ^ (bits >>> 16)) >>> 0;
}

/** One seed for each purpose, so that drawing more numbers for one purpose never changes another's. */
export function deriveSeed(seed: number, purpose: string): number {
  let derived = mix(seed);
  for (let at = 0; at < purpose.length; at++) derived = mix(derived + purpose.charCodeAt(at));
  return derived;
}

/** The `index`th number of a seed's series. Any worker can compute any viewer's draw without the ones before it. */
export function drawAt(seed: number, index: number): number {
  return mix(mix(index + 0x9e3779b9) ^ seed) / 2 ** 32;
}

export function seededRandom(seed: number, purpose: string): Random {
  const derived = deriveSeed(seed, purpose);
  let index = 0;
  return () => drawAt(derived, index++);
}
