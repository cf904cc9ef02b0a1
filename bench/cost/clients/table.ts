import type { ClientName } from '../cells.ts';
import { artillery } from './artillery.ts';
import type { Client } from './client.ts';
import { floor } from './floor.ts';
import { grandstand, portable } from './grandstand.ts';
import { k6 } from './k6.ts';
import { tsung } from './tsung.ts';
import { ws } from './ws.ts';

export const CLIENTS: Record<ClientName, Client> = { grandstand, portable, ws, artillery, tsung, k6, floor };
export const CLIENT_NAMES = Object.keys(CLIENTS) as ClientName[];
