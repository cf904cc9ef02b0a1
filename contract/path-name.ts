/** What a name must be, to become part of a budget's path and of a metric's label. */
export const PATH_NAME = /^[\p{L}_][\p{L}\p{N}_-]*$/u;
export const PATH_NAME_RULE = 'must start with a letter and hold only letters, digits, - and _';
