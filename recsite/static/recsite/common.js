// For the site's pages and the admin alike.

// Tell the server the reader's time zone, so that it shows dates in that.
{
  const cookie = `time_zone=${Intl.DateTimeFormat().resolvedOptions().timeZone}`;
  if (!document.cookie.split("; ").includes(cookie)) document.cookie = `${cookie}; path=/; max-age=31536000; samesite=lax`;
}

// A double click would post a form twice, and the browser would drop the first answer.
{
  const PAUSE = 3000; // milliseconds, after which the reader may try again
  let posted = new WeakMap();
  addEventListener("pageshow", () => (posted = new WeakMap()));
  addEventListener("submit", (event) => {
    if (event.defaultPrevented || event.target.getAttribute("method") !== "post") return;
    if (event.timeStamp < posted.get(event.target) + PAUSE) event.preventDefault();
    else posted.set(event.target, event.timeStamp);
  });
}
