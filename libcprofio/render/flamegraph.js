"use strict";
// Zoom, search and details. Each frame carries its exact start and width in data-x and data-w.
(function () {
  const MARGIN = 10, CHARACTER = 7.25, INSET = 3, SHORTEST_LABEL = 6, FOUND = "rgb(230,80,230)";
  const svg = document.documentElement;
  const byId = (id) => document.getElementById(id);
  const frames = Array.from(byId("frames").children, (group) => {
    const [title, rect, label] = group.children;
    const details = title.textContent;
    return {
      group, rect, label, details,
      name: details.slice(0, details.lastIndexOf(" (")),
      x: Number(group.dataset.x), w: Number(group.dataset.w), depth: Number(group.dataset.d),
      fill: rect.getAttribute("fill"),
    };
  });
  const frameOf = new Map(frames.map((frame) => [frame.group, frame]));
  const root = frames[0];
  let zoomed = root, term = "";

  function shortened(name, width) {
    const room = Math.floor((width - 2 * INSET) / CHARACTER);
    if (room < SHORTEST_LABEL) return "";
    const characters = Array.from(name);
    if (characters.length <= room) return name;
    const kept = room - "...".length, head = Math.floor(kept / 4);
    return characters.slice(0, head).join("") + "..." + characters.slice(head - kept).join("");
  }

  function draw() {
    const span = svg.getBoundingClientRect().width - 2 * MARGIN;
    for (const frame of frames) {
      const left = Math.max(frame.x, zoomed.x);
      const right = Math.min(frame.x + frame.w, zoomed.x + zoomed.w);
      frame.group.setAttribute("class",
        right <= left ? "hidden" : frame.depth < zoomed.depth ? "outer" : "");
      if (right <= left) continue;
      const x = MARGIN + (left - zoomed.x) / zoomed.w * span;
      const width = (right - left) / zoomed.w * span;
      frame.rect.setAttribute("x", x);
      frame.rect.setAttribute("width", width);
      frame.label.setAttribute("x", x + INSET);
      frame.label.textContent = shortened(frame.name, width);
    }
  }

  function zoom(frame) {
    zoomed = frame;
    byId("unzoom").classList.toggle("hidden", frame === root);
    draw();
  }

  // A term that is no regular expression, such as "operator(", is looked for as it is.
  function matcher(text) {
    try {
      const pattern = new RegExp(text);
      return (name) => pattern.test(name);
    } catch (error) {
      return (name) => name.includes(text);
    }
  }

  // Frames come callers first and from the left, so a match inside another is not counted again.
  function search(text) {
    term = text;
    const matches = matcher(text);
    let matched = 0, end = 0;
    for (const frame of frames) {
      const found = term !== "" && frame !== root && matches(frame.name);
      frame.rect.setAttribute("fill", found ? FOUND : frame.fill);
      if (found && frame.x >= end) {
        matched += frame.w;
        end = frame.x + frame.w;
      }
    }
    byId("search").textContent = term ? "Reset Search" : "Search";
    byId("matched").textContent = term ? `Matched: ${(100 * matched / root.w).toFixed(1)}%` : "";
  }

  function ask() {
    const text = prompt("Search for a name or a regular expression", term);
    if (text !== null) search(text);
  }

  const frameAt = (event) => frameOf.get(event.target.parentNode);
  svg.addEventListener("click", (event) => frameAt(event) && zoom(frameAt(event)));
  svg.addEventListener("mouseover", (event) => {
    byId("details").textContent = frameAt(event)?.details ?? "";
  });
  byId("unzoom").addEventListener("click", () => zoom(root));
  byId("search").addEventListener("click", () => (term ? search("") : ask()));
  window.addEventListener("resize", draw);
  window.addEventListener("keydown", (event) => {
    if (event.key === "/" || (event.key === "f" && (event.ctrlKey || event.metaKey))) {
      event.preventDefault();
      ask();
    } else if (event.key === "Escape") {
      search("");
      zoom(root);
    }
  });

  svg.setAttribute("width", "100%");
  draw();
  search(new URLSearchParams(location.search).get("s") ?? "");
})();
