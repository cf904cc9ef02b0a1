/** A reason begins with the path of its figure, for those who will edit a budget. On a page, the name reads better. */
export function inWords(
  reasons: readonly string[],
  figures: readonly { readonly path: string; readonly name: string }[],
): string[] {
  return reasons.map((reason) => {
    const figure = figures.find(({ path }) => reason.startsWith(`${path} `));
    return figure === undefined
      ? reason
      : figure.name +
          reason
            .slice(figure.path.length)
            .replace(/^ was /, ': ')
            .replace(' is == ', ' is ');
  });
}
