import type { DriverRequest } from '../../contract/driver.ts';
import { isSuccess } from '../http/status.ts';

/** A driver's request as it goes on the wire. */
export function methodAndBodyOf(request: DriverRequest): { method: string; body: string | undefined } {
  const body = typeof request.body === 'string' ? request.body : (JSON.stringify(request.body) as string | undefined);
  return { method: request.method ?? (body === undefined ? 'GET' : 'POST'), body };
}

export function isExpected({ expect }: DriverRequest, status: number): boolean {
  return expect?.includes(status) ?? isSuccess(status);
}
