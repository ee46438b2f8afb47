// Comforts on top of pages that work without any script.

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

// The arrow keys lead from the search box through its suggestions, and Escape closes them.
document.addEventListener("keydown", (event) => {
  const stops = [...(event.target.closest(".search")?.querySelectorAll("input, a") ?? [])];
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (stops.length < 2 || (!step && event.key !== "Escape")) return;
  event.preventDefault();
  stops.at(step ? (stops.indexOf(event.target) + step) % stops.length : 0).focus();
  if (!step) document.getElementById("suggestions").replaceChildren();
});

// Safari does not focus a link that is clicked, so the suggestions would close under the pointer.
document.addEventListener("mousedown", (event) => event.target.closest("#suggestions") && event.preventDefault());

// The second half of a double click could land on whatever has taken the card's place.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest(".opinion, [form]")) event.preventDefault();
});

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  // Leave the lists alone while an opinion is on its way: its arrival refreshes them again.
  if (detail.target.querySelector(".opinion.htmx-request")) detail.shouldSwap = false;
  // A message's Undo is answered with the item's control, which may still be on the page.
  const control = document.getElementById(detail.xhr.getResponseHeader("Recsite-Control"));
  if (control) Object.assign(detail, { target: control, swapOverride: "outerHTML" });
});

// Back may bring a page out of the browser's memory, as it was before the latest opinion.
let currentAt = Date.now();
document.addEventListener("opinion", () => (localStorage.opinionAt = currentAt = Date.now()));
addEventListener("pageshow", ({ persisted }) => {
  if (persisted && document.querySelector(".opinion") && localStorage.opinionAt > currentAt) location.reload();
});

// Keep the address in step with live filters, so that reloading and sharing work.
document.addEventListener("htmx:afterRequest", ({ detail }) => {
  if (detail.successful && "mirrorAddress" in detail.requestConfig.elt.dataset) {
    history.replaceState(null, "", detail.xhr.responseURL);
  }
});

// A link to another page of a personal list marks the moment of this one, which Back must keep.
document.addEventListener("click", ({ target }) => {
  const since = target.matches(".pager a") && new URL(target.href).searchParams.get("since");
  if (!since) return;
  const address = new URL(location);
  address.searchParams.set("since", since);
  history.replaceState(null, "", address);
});

// A failed request is explained in the words of the site's error page, if one came.
for (const name of ["htmx:responseError", "htmx:sendError", "htmx:timeout"]) {
  document.addEventListener(name, ({ detail }) => {
    const page = new DOMParser().parseFromString(detail.xhr.responseText, "text/html");
    const words = [...page.querySelectorAll(".empty :is(h1, p)")].map((part) => part.textContent);
    const toast = Object.assign(document.createElement("div"), {
      className: "toast error",
      textContent: words.join(". ") || "That didn’t go through. Check your connection, or reload the page.",
    });
    document.getElementById("messages").replaceChildren(toast);
  });
}

document.addEventListener("focusin", ({ target }) => target.matches("[data-select]") && target.select());

// A broken image leaves the generated tile beneath it.
document.addEventListener("error", ({ target }) => target.matches?.(".tile img") && target.remove(), true);
