"use strict";
{% include "names.js" %}

// MLflow shows the page in a sandboxed frame, where a link can neither go to an anchor nor to a file beside it.
for (const link of document.querySelectorAll("a[href^='#']")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    document.getElementById(link.getAttribute("href").slice(1)).scrollIntoView();
  });
}
if (!["file:", "http:", "https:"].includes(location.protocol)) {
  for (const link of document.querySelectorAll("a:not([href^='#'])")) link.replaceWith(...link.childNodes);
}

// A map has no size until its model is unfolded.
for (const frame of document.querySelectorAll(".map-names")) {
  new ResizeObserver(() => {
    const names = [...frame.children].map((element) => ({
      element,
      x: element.dataset.x * frame.clientWidth,
      y: element.dataset.y * frame.clientHeight,
    }));
    placeNames(frame, names);
  }).observe(frame);
}

// Pointing at a group, in a map or its legend, picks it out in both maps.
for (const maps of document.querySelectorAll(".maps")) {
  const pickOut = (group) => {
    for (const part of maps.querySelectorAll("[data-group]")) {
      part.classList.toggle("faded", group !== undefined && part.dataset.group !== group);
    }
  };
  maps.addEventListener("pointerover", (event) => pickOut(event.target.closest("[data-group]")?.dataset.group));
  maps.addEventListener("mouseleave", () => pickOut());
}
