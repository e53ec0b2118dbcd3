"use strict";
document.documentElement.classList.add("scripted");

document.addEventListener("DOMContentLoaded", () => {
  for (const link of document.querySelectorAll("nav a")) link.hidden = !document.getElementById(link.hash.slice(1));

  const list = document.getElementById("scenarios");
  if (!list) return;
  const [showing, more, expand] = ["showing", "more", "expand"].map((id) => document.getElementById(id));
  const selects = [...list.querySelectorAll("select")];
  const search = list.querySelector("input");
  const features = [...list.querySelectorAll(".feature")];
  const rows = [...list.querySelectorAll(".scenario")].map((node) => ({
    node,
    facets: node.dataset.facets.split(" "),
    title: node.querySelector(".title").textContent.toLowerCase(),
  }));
  const atOnce = Number(list.dataset.atOnce);
  const grouped = (count) => count.toLocaleString("en");
  let limit = atOnce;
  let visible = [];

  function apply(pinned) {
    const wanted = selects.filter((select) => select.value).map((select) => `${select.name}:${select.value}`);
    const words = search.value.trim().toLowerCase();
    const matched = new Set();
    let matches = 0;
    visible = [];
    for (const { node, facets, title } of rows) {
      const match = wanted.every((facet) => facets.includes(facet)) && title.includes(words);
      const shown = match && (++matches <= limit || node === pinned);
      node.hidden = !match;
      node.classList.toggle("beyond", !shown);
      if (match) matched.add(node.parentNode);
      if (shown) visible.push(node);
    }
    const inView = new Set(visible.map((node) => node.parentNode));
    for (const feature of features) {
      feature.hidden = !matched.has(feature);
      feature.classList.toggle("beyond", !inView.has(feature));
    }
    more.hidden = visible.length === matches;
    const filters = [...wanted, ...(words ? [`title:${words}`] : [])].join(", ").replaceAll(":", " ");
    showing.textContent = filters ? `${grouped(matches)} of ${grouped(rows.length)} match: ${filters}.` : "";
  }

  function unfold(node) {
    // The text is this page's own markup, in which everything from the record is already escaped.
    const folded = node.querySelector(":scope > noscript");
    if (folded) folded.outerHTML = folded.textContent;
  }

  function follow(hash) {
    const node = document.getElementById(hash.slice(1));
    if (!node?.classList.contains("scenario")) return;
    if (node.hidden) for (const control of [...selects, search]) control.value = "";
    apply(node);
    unfold(node);
    node.open = true;
    node.scrollIntoView();
  }

  list.addEventListener("toggle", (event) => event.target.open && unfold(event.target), true);
  list.addEventListener("input", () => {
    limit = atOnce;
    apply();
  });
  more.addEventListener("click", () => {
    limit += atOnce;
    apply();
  });
  expand.addEventListener("click", () => {
    const opening = expand.textContent === "Open all";
    for (const node of opening ? visible : list.querySelectorAll(".scenario[open]")) node.open = opening;
    expand.textContent = opening ? "Close all" : "Open all";
  });
  document.addEventListener("click", (event) => follow(event.target.closest("a")?.hash ?? ""));
  addEventListener("hashchange", () => follow(location.hash));
  apply();
  follow(location.hash);
});
