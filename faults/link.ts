/** A link fault as plain data, which is all that another process needs to apply it. */
export interface LinkOrder {
  /** The key that names its kind, such as `delay`, and that key's value. */
  readonly key: string;
  readonly value: unknown;
  readonly seed: number;
}

/** The connections through one proxy, which a fault can impair. */
export interface Link {
  /** What a scenario calls it. Several alike clients may each have a link on one route. */
  readonly route: string;
  /** The name and the kind of the component that is its only client, if it has just one. */
  readonly client?: { readonly name: string; readonly kind: string } | undefined;
  impair(order: LinkOrder): void | Promise<void>;
  /** Says whether the fault changed anything that crossed. */
  mend(): boolean | Promise<boolean>;
}
