import { Board } from '../../workloads/match/scoreboard/board.ts';
import { viewer } from '../../workloads/match/viewer.ts';
import { BrowserViewer } from './browser-viewer.ts';
import { fetchSettings } from './page-settings.ts';

const board = new Board();
const settings = await fetchSettings();
if (settings === undefined) board.status(false, 'The system is not running. Start it, and load this page again');
else new BrowserViewer(settings, viewer, board).begin();
