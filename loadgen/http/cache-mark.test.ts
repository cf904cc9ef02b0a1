import { expect, test } from 'vitest';
import { cacheCounter } from './cache-mark.ts';

test.each([
  'HIT',
  'STALE',
  'UPDATING',
  'Hit from cloudfront',
  'MISS, HIT',
  'TCP_MEM_HIT from a23-1 (AkamaiGHost/9.1)',
  'HIT from miss.example.com',
  'cp1 miss, cp2 hit/5',
  'edge; hit; ttl=30',
  'shield; hit, "Edge, Inc"; fwd=uri-miss',
])('%s is a hit', (mark) => expect(cacheCounter(mark)).toBe('snapshot:hit'));

test.each([
  'MISS',
  'EXPIRED',
  'REVALIDATED',
  'RefreshHit from cloudfront',
  'TCP_REFRESH_HIT',
  'hit-for-pass',
  'HITPASS',
  'MISS from white.example.com',
  'uncacheable hit.example.com',
  'edge; fwd=stale; fwd-status=200',
  'hit; fwd=miss; detail="a; hit; b"',
  'edge; hit=?0',
])('%s is a miss', (mark) => expect(cacheCounter(mark)).toBe('snapshot:miss'));
