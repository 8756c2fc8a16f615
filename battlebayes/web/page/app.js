"use strict";
// The address names the page, as in #advice/anna/3, so that a reload comes back to it.

/** For each section: what to ask the API, and the page to make of the answer. */
const ROUTES = {
  advice: (id) => (id ? [`advice/${id}`, advicePage] : ["setup", (setup) => setupPage("advice", setup)]),
  play: (id) => (id ? [`play/${id}`, playPage] : ["setup", (setup) => setupPage("play", setup)]),
  friends: (name) => (name ? [`friends/${name}`, friendPage] : ["setup", friendsPage]),
  runs: () => ["runs", runsPage],
};

async function route() {
  const address = location.hash;
  const [first, ...rest] = address.slice(1).split("/");
  const section = Object.hasOwn(ROUTES, first) ? first : "advice";
  const [path, makePage] = ROUTES[section](rest.join("/"));
  for (const link of document.querySelectorAll("nav a:not(.brand)")) {
    if (link.hash === `#${section}`) link.setAttribute("aria-current", "page");
    else link.removeAttribute("aria-current");
  }
  byId("page").replaceChildren();
  const answer = await ask(path);
  if (!answer || address !== location.hash) return;
  byId("page").replaceChildren(...makePage(answer));
  byId("page").focus({ preventScroll: true });
}

addEventListener("hashchange", route);
route();
