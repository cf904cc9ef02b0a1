export const isSuccess = (status: number): boolean => status >= 200 && status < 300;

/** A proxy gives 502 or 504, and Cloudflare 520 or 524, when it has passed the request on and had no useful answer. */
export const mayHaveBeenApplied = (status: number): boolean => [502, 504, 520, 524].includes(status);
