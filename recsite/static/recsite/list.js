// <recsite-list> shows one of Recsite's lists on any page. See docs/shop.md for its attributes.
(() => {
  const API = new URL("../../api/v1/", document.currentScript.src);
  const VISITOR = "recsite-visitor";
  const styles = new CSSStyleSheet();
  styles.replaceSync(`
    :host { display: block; width: 100%; contain: inline-size; }
    :host([hidden]), [hidden] { display: none; }
    ul { display: grid; grid: auto / auto-flow minmax(9rem, 14rem); gap: 1rem; margin: 0; padding: .25rem; overflow-x: auto; list-style: none; }
    a { display: grid; gap: .3rem; color: inherit; text-decoration: none; overflow-wrap: anywhere; }
    a[href]:hover [part="title"] { text-decoration: underline; }
    [part="image"] { width: 100%; aspect-ratio: 1; border-radius: .4rem; background: #8882; object-fit: cover; }
    [part="price"] { font-weight: 600; }
  `);

  // A browser may forbid storage. Its visitor is then known only until the page is left.
  let visitor = null;
  function findVisitor({ create }) {
    try { visitor = localStorage.getItem(VISITOR); } catch { /* keep the one in memory */ }
    if (!visitor && create) {
      const bytes = crypto.getRandomValues(new Uint8Array(16));
      visitor = `visitor-${Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("")}`;
      try { localStorage.setItem(VISITOR, visitor); } catch { /* likewise */ }
    }
    return visitor;
  }

  function forgetVisitor() {
    visitor = null;
    try { localStorage.removeItem(VISITOR); } catch { /* it was only in memory */ }
  }

  function create(tag, part, properties = {}) {
    const element = Object.assign(document.createElement(tag), properties);
    element.part = part;
    return element;
  }

  function formatPrice(price, currency) {
    const options = { style: "currency", currency };
    try { return price.toLocaleString(document.documentElement.lang, options); } catch { /* no language, or not a valid one */ }
    return price.toLocaleString(undefined, options);
  }

  // All lists on a page wait for its writes, so that each is fetched after the merge and the view.
  let writes = Promise.resolve();
  const viewed = new Set();

  class RecsiteList extends HTMLElement {
    static observedAttributes = ["key", "placement", "list", "item", "rules", "user", "signature", "viewing", "anonymous"];
    #section = create("section", "section", { hidden: true });
    #list = create("ul", "list");
    #latest = 0;

    constructor() {
      super();
      this.attachShadow({ mode: "open" }).adoptedStyleSheets = [styles];
      this.#section.append(document.createElement("slot"), this.#list);
      this.shadowRoot.append(this.#section);
    }

    connectedCallback() { this.refresh(); }
    attributeChangedCallback() { this.refresh(); }

    /** Fetch the list again. While it is empty, or cannot be had, nothing shows. */
    async refresh() {
      const turn = ++this.#latest;
      await null; // so that changes to several attributes make one request
      if (turn !== this.#latest || !this.isConnected) return;
      writes = writes.then(() => this.#announce()).catch(console.warn);
      await writes;
      const { results, list } = await this.#fetchList().catch((error) => (console.warn(error), { results: [] }));
      if (turn !== this.#latest) return;
      this.#list.replaceChildren(...results.map(({ details }) => this.#show(details, list)));
      this.#section.hidden = !results.length;
    }

    /** Send a "view" or a "cart" of an item. */
    async report(type, item, list) {
      const user = this.#findUser({ create: true });
      if (user) await this.#call("events/?unknown_items=skip", { user, item, type, list });
    }

    get #route() { return this.getAttribute("list") ?? "recommendations"; }

    #findUser(options) {
      return this.hasAttribute("anonymous") ? null : this.getAttribute("user") || findVisitor(options);
    }

    /** Hand a visitor's history to the customer who has signed in, and report this page's item. */
    async #announce() {
      if (this.hasAttribute("anonymous")) return;
      const [user, item] = [this.getAttribute("user"), this.getAttribute("viewing")];
      const from = user && findVisitor({ create: false });
      if (from) {
        await this.#call(`users/${encodeURIComponent(user)}/merge/`, { from }, [404]);
        forgetVisitor();
      }
      if (item && !viewed.has(item)) {
        viewed.add(item);
        await this.report("view", item);
      }
    }

    async #fetchList() {
      const query = new URLSearchParams(this.getAttribute("rules") ?? "");
      const [placement, item, viewing] = ["placement", "item", "viewing"].map((name) => this.getAttribute(name));
      const user = this.#findUser({ create: Boolean(placement) }); // an experiment needs to know who
      if (placement) query.set("placement", placement);
      query.set("expand", "item");
      query.set("unknown_items", "skip");
      if (item || (placement && viewing)) query.append("item", item || viewing);
      if (viewing) query.append("exclude", viewing);
      if (user && (placement || this.#route === "recommendations")) query.set("user", user);
      return this.#call(`${this.#route}/?${query}`);
    }

    async #call(path, body, tolerated = []) {
      const headers = { Authorization: `Bearer ${this.getAttribute("key")}` };
      if (this.getAttribute("signature")) headers["Recsite-Signature"] = this.getAttribute("signature");
      if (body) headers["Content-Type"] = "application/json";
      // With keepalive, a click is still reported when the page is left.
      const posting = body && { method: "POST", body: JSON.stringify(body), keepalive: true };
      const response = await fetch(new URL(path, API), { headers, credentials: "omit", ...posting });
      const answer = await response.json();
      if (!response.ok && !tolerated.includes(response.status)) throw new Error(`Recsite: ${answer.detail}`);
      return answer;
    }

    #show({ id, title, url, image_url: image, attributes: { price } }, list) {
      const link = create("a", "link", url ? { href: url } : {});
      link.append(
        image ? create("img", "image", { src: image, alt: "", loading: "lazy" }) : create("div", "image"),
        create("span", "title", { textContent: title }),
      );
      const currency = this.getAttribute("currency");
      if (currency && typeof price === "number") {
        link.append(create("span", "price", { textContent: formatPrice(price, currency) }));
      }
      const reportClick = () => this.report("view", id, list ?? this.#route).catch(console.warn);
      link.addEventListener("click", (event) => event.detail < 2 && reportClick());
      link.addEventListener("auxclick", (event) => event.button === 1 && reportClick());
      const entry = create("li", "item");
      entry.append(link);
      return entry;
    }
  }

  if (!customElements.get("recsite-list")) customElements.define("recsite-list", RecsiteList);
})();
