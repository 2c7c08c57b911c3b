// Where a name may go, nearest first, in its own widths and heights from its place.
const SHIFTS = [0, -0.3, 0.3].flatMap((across) => [0, -0.4, 0.4, -0.8, 0.8, -1.2, 1.2].map((down) => [across, down]));

/**
 * Show names on a map, in order of importance, each at or just beside its place and over no other.
 * A name is {element, x, y}, in pixels of `frame`. Returns those that found room, each with its `box`.
 */
function placeNames(frame, names, taken = []) {
  const { clientWidth, clientHeight } = frame;
  const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  // Reading every size before moving anything spares the browser a layout for each name.
  const sized = names.map((name) => {
    // Text that wraps is narrower than its element.
    const text = new Range();
    text.selectNodeContents(name.element);
    const { offsetWidth, offsetHeight } = name.element;
    const width = Math.min(offsetWidth, text.getBoundingClientRect().width);
    return { ...name, width, height: offsetHeight, indent: (offsetWidth - width) / 2 };
  });
  for (const element of frame.children) element.style.visibility = "hidden";
  const placed = [];
  for (const name of sized) {
    const { element, x, y, width, height, indent } = name;
    if (!(x >= 0 && x <= clientWidth && y >= 0 && y <= clientHeight)) continue;
    const box = SHIFTS
      .map(([across, down]) => [Math.max(4, Math.min(x + (across - 0.5) * width, clientWidth - width - 4)), y + (down - 0.5) * height])
      .map(([left, top]) => ({ left: left - 4, right: left + width + 4, top: top - 1, bottom: top + height + 1 }))
      .filter((box) => box.top >= 0 && box.bottom <= clientHeight)
      .find((box) => !taken.some((other) => overlap(box, other)) && !placed.some((other) => overlap(box, other.box)));
    if (!box) continue;
    element.style.transform = `translate(${Math.round(box.left + 4 - indent)}px, ${Math.round(box.top + 1)}px)`;
    element.style.visibility = "visible";
    placed.push({ ...name, box });
  }
  return placed;
}
