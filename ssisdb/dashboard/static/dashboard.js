// Keeps a live page current, and hands a one-time link's ticket to the sign-in form.
const REFRESH_MILLISECONDS = 2000;

async function refresh() {
  const main = document.querySelector("main[data-live]");
  if (!main) return;
  // Replacing the page would take away what the reader is typing or selecting.
  const busy = document.hidden || !getSelection().isCollapsed || main.querySelector("form:focus-within");
  if (!busy) {
    const reply = await fetch(location.href).catch(() => null);
    if (reply?.redirected) return location.reload();
    document.getElementById("stale").hidden = Boolean(reply?.ok);
    if (reply?.ok) replace(main, await reply.text().catch(() => ""));
  }
  setTimeout(refresh, REFRESH_MILLISECONDS);
}

function replace(main, html) {
  const fresh = new DOMParser().parseFromString(html, "text/html").querySelector("main");
  if (!fresh) return;
  for (const opened of main.querySelectorAll("details[open]")) {
    fresh.querySelector(`#${opened.id}`)?.setAttribute("open", "");
  }
  const scrolled = [...main.querySelectorAll(".card")].map((card) => card.scrollLeft);
  main.replaceWith(fresh);
  fresh.querySelectorAll(".card").forEach((card, at) => (card.scrollLeft = scrolled[at] ?? 0));
}

setTimeout(refresh, REFRESH_MILLISECONDS);

// The ticket travels in the fragment, which no server or proxy logs.
const signIn = document.getElementById("sign-in");
if (signIn && location.hash) {
  signIn.elements.ticket.value = location.hash.slice(1);
  history.replaceState(null, "", location.pathname);
  signIn.submit();
}
