/** A set of post ids, which are dense. It is emptied in one step and allocates only to grow, where a `Set` would for each open. */
export class PostSet {
  #stamps = new Float64Array(0);
  #stamp = 1;

  clear(): void {
    this.#stamp++;
  }

  /** Says whether the post is new to the set. */
  add(post: number): boolean {
    if (post >= this.#stamps.length) {
      const grown = new Float64Array(2 * (post + 1));
      grown.set(this.#stamps);
      this.#stamps = grown;
    }
    const isNew = this.#stamps[post] !== this.#stamp;
    this.#stamps[post] = this.#stamp;
    return isNew;
  }
}
