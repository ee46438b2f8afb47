// Keep the reader's place, both the focus and the scrolling, while htmx replaces parts of the page.
//
// A spot is a card's or a row's position in its list. It stays when the item in it changes.

const byId = (id) => document.getElementById(id);
const undoButton = () => document.querySelector(".toast form button");

function describe(element) {
  return { spot: element.closest(".spot")?.id, control: element.closest(".opinion")?.id, value: element.value };
}

/** The same button of the same item, or else the spot itself, where Enter does nothing. */
function locate({ spot, control, value }) {
  const buttons = [...(byId(control)?.querySelectorAll("button") ?? [])];
  return buttons.find((button) => button.value === value) ?? byId(spot) ?? byId("main");
}

let lastOpinion = {};
let undoIsNext = false;

document.addEventListener("submit", ({ target, submitter }) => {
  if (target.matches(".opinion")) [lastOpinion, undoIsNext] = [describe(submitter), true];
}, true);

function isOnScreen(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

document.addEventListener("htmx:beforeSwap", () => {
  const focused = document.activeElement;
  const focus = focused.closest(".toast") ? { spot: lastOpinion.spot } : describe(focused);
  const anchor = [byId(focus.spot), byId(lastOpinion.spot), ...document.querySelectorAll(".spot")].find((one) => one && isOnScreen(one));
  const top = anchor?.getBoundingClientRect().top;
  const shelves = [...document.querySelectorAll(".shelf")].map(({ id, scrollLeft }) => [id, scrollLeft]);

  queueMicrotask(() => { // which is just after the swap
    for (const [id, left] of shelves) byId(id)?.scrollTo({ left });
    if (anchor && !anchor.isConnected && byId(anchor.id)) scrollBy(0, byId(anchor.id).getBoundingClientRect().top - top);
    if (!focused.isConnected) locate(focus).focus({ preventScroll: true });
  });
});

// After an opinion, the message's Undo is the next tab stop, and from there Tab goes on as before.
document.addEventListener("keydown", (event) => {
  const undo = undoButton();
  if (event.key === "Escape") closeMessages();
  if (event.key !== "Tab" || !undo || !lastOpinion.spot) return;
  if (event.target === undo) {
    locate(lastOpinion).focus();
    undoIsNext = event.shiftKey;
    if (event.shiftKey) event.preventDefault();
  } else if (undoIsNext && !event.shiftKey && event.target === locate(lastOpinion)) {
    undo.focus();
    event.preventDefault();
  }
});

function closeMessages() {
  if (document.activeElement.closest(".toast")) locate(lastOpinion).focus({ preventScroll: true });
  byId("messages").replaceChildren();
}

document.addEventListener("click", ({ target }) => target.matches(".toast .clear") && closeMessages());
