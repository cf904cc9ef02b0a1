import { Board } from '../../workloads/match/scoreboard/board.ts';
import { viewer } from '../../workloads/match/viewer.ts';
import { BrowserViewer } from './browser-viewer.ts';
import { type PageSettings, SETTINGS_PATH } from './page-settings.ts';

const settings = (await (await fetch(SETTINGS_PATH)).json()) as PageSettings;
new BrowserViewer(settings, viewer, new Board()).begin();
