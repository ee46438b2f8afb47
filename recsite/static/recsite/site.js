// Comforts on top of pages that work without any script.

const controls = (root) => [...root.querySelectorAll(".opinion")];
const buttons = (root) => [...root.querySelectorAll("button")];

// A rating control is one tab stop; the arrow keys move inside it.
htmx.onLoad((root) => {
  for (const choices of root.querySelectorAll(".choices")) {
    const stop = choices.querySelector('[aria-pressed="true"]') ?? choices.firstElementChild;
    for (const button of choices.children) button.tabIndex = button === stop ? 0 : -1;
  }
});

document.addEventListener("keydown", ({ key, target }) => {
  if (!target.matches(".choices button")) return;
  const next = { ArrowLeft: target.previousElementSibling, ArrowRight: target.nextElementSibling }[key];
  if (!next) return;
  [target.tabIndex, next.tabIndex] = [-1, 0];
  next.focus();
});

// The second half of a double click could land on whatever has taken the card's place.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest(".opinion")) event.preventDefault();
});

// Leave the lists alone while an opinion is on its way: its arrival refreshes them again.
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (detail.target.querySelector(".opinion.htmx-request")) detail.shouldSwap = false;
});

// Swapping replaces the focused button and rewinds the shelves, so put both back afterwards.
let place = null;

document.addEventListener("htmx:beforeSwap", () => {
  const focused = document.activeElement;
  place = {
    control: controls(document).indexOf(focused.closest(".opinion")),
    action: focused.form?.action,
    value: focused.value,
    wasNowhere: focused === document.body,
    scrolls: [...document.querySelectorAll(".shelf")].map((shelf) => shelf.scrollLeft),
  };
});

document.addEventListener("htmx:afterSwap", () => {
  document.querySelectorAll(".shelf").forEach((shelf, n) => (shelf.scrollLeft = place.scrolls[n] ?? 0));
  const control = controls(document)[place.control];
  if (place.wasNowhere || document.activeElement !== document.body) return;
  if (!control) return document.getElementById("main").focus({ preventScroll: true });
  const same = control.action === place.action && buttons(control).find((b) => b.value === place.value);
  (same || buttons(control)[0]).focus({ preventScroll: true });
});

// If the item is still on the page, a message's Undo presses its own button, which then updates.
document.addEventListener("htmx:confirm", (event) => {
  if (!event.target.matches(".toast form")) return;
  const control = controls(document).find((form) => form.action === event.target.action);
  const button = control?.querySelector(`button[value="${event.target.opinion.value}"]`);
  if (!button) return;
  event.preventDefault();
  button.click();
});

// Keep the address in step with live filters, so that reloading and sharing work.
document.addEventListener("htmx:afterRequest", ({ detail }) => {
  if (detail.successful && "mirrorAddress" in detail.requestConfig.elt.dataset) {
    history.replaceState(null, "", detail.xhr.responseURL);
  }
});

for (const name of ["htmx:responseError", "htmx:sendError", "htmx:timeout"]) {
  document.addEventListener(name, () => {
    const toast = Object.assign(document.createElement("div"), {
      className: "toast error",
      textContent: "That didn’t go through. Check your connection, or reload the page.",
    });
    document.getElementById("messages").replaceChildren(toast);
  });
}

// A broken image leaves the generated tile beneath it.
document.addEventListener("error", ({ target }) => target.matches?.(".tile img") && target.remove(), true);
