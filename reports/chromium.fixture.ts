import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { type Browser, chromium, type Page } from 'playwright-core';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];

/** Starts the Chromium that `CHROMIUM` names, or the one on the PATH. It makes no requests of its own. */
export async function launchChromium(): Promise<Browser> {
  const folders = (process.env.PATH ?? '').split(delimiter);
  const executablePath =
    process.env.CHROMIUM ?? NAMES.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
  if (executablePath === undefined) throw new Error('Chromium is not on the PATH. Install it, or set CHROMIUM to it.');
  return chromium.launch({
    executablePath,
    args: [
      '--disable-background-networking',
      '--disable-component-update',
      '--no-pings',
      '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost',
    ],
  });
}

/** The start of the text of each element that reaches past the side of the screen, or that hides text by scrolling. */
export function overflowing(page: Page): Promise<string[]> {
  return page.$$eval('main *:not(thead, thead *, .plot, .plot *, svg *)', (elements) =>
    elements
      .filter((element) => {
        const isTooWide = element.clientWidth > 0 && element.scrollWidth > element.clientWidth + 1;
        const hides = getComputedStyle(element).overflowX !== 'visible';
        return (isTooWide && hides) || element.getBoundingClientRect().right > document.documentElement.clientWidth;
      })
      .map((element) => `${element.tagName}: ${element.textContent?.slice(0, 60)}`),
  );
}
