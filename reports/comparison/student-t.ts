/** The chance that |T| is below `t`. For whole degrees of freedom it is a finite series in the angle atan(t / √df). */
function centralChance(angle: number, degrees: number): number {
  const isOdd = degrees % 2 === 1;
  let term = isOdd ? Math.cos(angle) : 1;
  let sum = 0;
  for (let power = isOdd ? 1 : 0; power <= degrees - 2; power += 2) {
    sum += term;
    term *= (Math.cos(angle) ** 2 * (power + 1)) / (power + 2);
  }
  return isOdd ? (2 / Math.PI) * (angle + Math.sin(angle) * sum) : Math.sin(angle) * sum;
}

/** The value that Student's T exceeds with a chance of `tail`, which is below one half. */
export function criticalT(tail: number, degrees: number): number {
  let [low, high] = [0, Math.PI / 2];
  for (let halving = 0; halving < 50; halving++) {
    const angle = (low + high) / 2;
    if (centralChance(angle, degrees) < 1 - 2 * tail) low = angle;
    else high = angle;
  }
  return Math.sqrt(degrees) * Math.tan(low);
}
