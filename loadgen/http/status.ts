export const isSuccess = (status: number): boolean => status >= 200 && status < 300;

/** A proxy gives 502 or 504 when it has passed the request on and had no useful answer. */
export const mayHaveBeenApplied = (status: number): boolean => status === 502 || status === 504;
