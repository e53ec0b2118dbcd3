"use strict";
document.documentElement.classList.add("scripted");

// The address holds all that a reader has chosen: #TARGET?FILTER=VALUE&q=WORDS. The page follows the address, so a
// link, a reload and the Back button all take one path.
document.addEventListener("DOMContentLoaded", () => {
  for (const link of document.querySelectorAll("nav a")) link.hidden = !document.getElementById(link.hash.slice(1));

  const list = document.getElementById("scenarios");
  if (!list) return;
  const MOST_OPEN = 2000;
  const [showing, more, expand] = ["showing", "more", "expand"].map((id) => document.getElementById(id));
  const selects = [...list.querySelectorAll("select")];
  const search = list.querySelector("input");
  const features = [...list.querySelectorAll(".feature")];
  const rows = [...list.querySelectorAll(".scenario")].map((node) => ({ node, facets: node.dataset.facets.split(" ") }));
  const atOnce = Number(list.dataset.atOnce);
  const grouped = (count) => count.toLocaleString("en");
  let limit = atOnce;
  let matching = [];
  let visible = [];
  let allOpen = false;
  let typing = false;

  // "4000" finds "₹4,000", and any kind of quotation mark finds any other.
  const plain = (text) =>
    text.normalize("NFC").toLowerCase().replace(/(?<=\d),(?=\d)/g, "").replace(/["“”]/g, " ").replace(/[‘’]/g, "'");
  const ENTITIES = { "&lt;": "<", "&gt;": ">", "&amp;": "&", "&#34;": '"', "&#39;": "'", "&nbsp;": " " };

  // From the markup, which reads alike whether or not the scenario has been unfolded. It is never parsed.
  function wordsOf(row) {
    row.words ??= plain(
      row.node.innerHTML
        .replace(/<p class="aside rerun">.*?<\/p>|<a class="copy".*?<\/a>|<[^>]*>/gs, " ")
        .replace(/&[#\w]+;/g, (entity) => ENTITIES[entity] ?? entity),
    );
    return row.words;
  }

  function apply(pinned) {
    const chosen = selects.filter((select) => select.value);
    const wanted = chosen.map((select) => `${select.name}:${select.value}`);
    const words = plain(search.value).split(/\s+/).filter(Boolean);
    matching = [];
    visible = [];
    for (const row of rows) {
      const match = wanted.every((facet) => row.facets.includes(facet)) && words.every((word) => wordsOf(row).includes(word));
      const shown = match && (matching.push(row.node) <= limit || row.node === pinned);
      row.node.hidden = !match;
      row.node.classList.toggle("beyond", !shown);
      if (shown) visible.push(row.node);
    }
    const [matched, inView] = [matching, visible].map((nodes) => new Set(nodes.map((node) => node.parentNode)));
    for (const feature of features) {
      feature.hidden = !matched.has(feature);
      feature.classList.toggle("beyond", !inView.has(feature));
    }
    more.hidden = visible.length === matching.length;
    more.textContent = `Showing ${grouped(visible.length)} of ${grouped(matching.length)}. Show more`;
    const terms = chosen.map((select) => `${select.name} “${select.selectedOptions[0].text}”`);
    if (words.length) terms.push(`search “${search.value.trim()}”`);
    showing.textContent = terms.length ? `${grouped(matching.length)} of ${grouped(rows.length)} match: ${terms.join(", ")}.` : "";
    const opens = matching.length > MOST_OPEN ? `Open the ${grouped(visible.length)} shown` : `Open all ${grouped(matching.length)}`;
    expand.textContent = allOpen ? "Close all" : opens;
  }

  function unfold(node) {
    // The text is this page's own markup, in which everything from the record is already escaped.
    const folded = node.querySelector(":scope > noscript");
    if (folded) folded.outerHTML = folded.textContent;
  }

  function address(target) {
    const query = new URLSearchParams([search, ...selects].filter(({ value }) => value).map(({ name, value }) => [name, value]));
    return `#${target}${query.size ? `?${query}` : ""}`;
  }

  // An entry of the history has a state once it has been shown. The browser then restores its place on the page.
  function follow() {
    const [target, query] = location.hash.slice(1).split(/\?(.*)/s);
    const given = new URLSearchParams(query);
    for (const control of [search, ...selects]) control.value = given.get(control.name) ?? "";
    for (const select of selects) if (select.selectedIndex < 0) select.value = "";
    const node = document.getElementById(target);
    limit = history.state?.limit ?? atOnce;
    typing = false;
    apply(node);
    if (node?.classList.contains("scenario")) {
      unfold(node);
      node.open = true;
    }
    if (!history.state) node?.scrollIntoView();
    history.replaceState({ limit }, "");
  }

  async function copy(link) {
    try {
      await navigator.clipboard.writeText(link.href);
      link.textContent = "Link copied";
    } catch {
      history.replaceState({ limit }, "", address(link.hash.slice(1)));
      link.textContent = "The link is in the address bar";
    }
  }

  list.addEventListener("toggle", (event) => event.target.open && unfold(event.target), true);
  list.addEventListener("input", (event) => {
    limit = atOnce;
    allOpen = false;
    // One search is one step of the history, however many keys it takes.
    const continues = typing && event.target === search;
    history[continues ? "replaceState" : "pushState"]({ limit }, "", address("scenarios"));
    typing = event.target === search;
    apply();
  });
  list.addEventListener("click", (event) => {
    const link = event.target.closest("a.copy");
    const opening = event.target.closest(".scenario:not([open]) > summary")?.parentNode;
    if (link) {
      event.preventDefault();
      copy(link);
    } else if (opening) {
      history.replaceState({ limit }, "", address(opening.id));
      typing = false;
    }
  });
  more.addEventListener("click", () => {
    limit += atOnce;
    allOpen = false;
    history.replaceState({ limit }, "");
    apply();
  });
  expand.addEventListener("click", () => {
    allOpen = !allOpen;
    if (allOpen && matching.length <= MOST_OPEN) limit = Math.max(limit, matching.length);
    history.replaceState({ limit }, "");
    apply();
    for (const node of allOpen ? visible : list.querySelectorAll(".scenario[open]")) {
      unfold(node);
      node.open = allOpen;
    }
  });

  // The print has every scenario that matches, open or not. Only newer browsers do that by the style sheet alone.
  let openedForPrint = [];
  addEventListener("beforeprint", () => {
    matching.forEach(unfold);
    openedForPrint = [...document.querySelectorAll("details:not([open], [hidden], .folded, .members)")];
    for (const node of openedForPrint) node.open = true;
  });
  addEventListener("afterprint", () => {
    for (const node of openedForPrint) node.open = false;
  });

  addEventListener("popstate", follow);
  follow();
});
