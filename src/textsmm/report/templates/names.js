/**
 * Show names on a map, in order of importance, each at or just beside its place and over no other.
 * A name is {element, x, y}, in pixels of `frame`. Returns those that found room, each with its `box`.
 */
function placeNames(frame, names, taken = []) {
  const { clientWidth, clientHeight } = frame;
  const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  // Reading every size before moving anything spares the browser a layout for each name.
  const sized = names.map((name) => ({ ...name, width: name.element.offsetWidth, height: name.element.offsetHeight }));
  for (const element of frame.children) element.style.visibility = "hidden";
  const placed = [];
  for (const name of sized) {
    const { element, x, y, width, height } = name;
    if (!(x >= 0 && x <= clientWidth && y >= 0 && y <= clientHeight)) continue;
    const left = Math.max(2, Math.min(x - width / 2, clientWidth - width - 2));
    const box = [0, -0.4, 0.4, -0.8, 0.8]
      .map((shift) => y + (shift - 0.5) * height)
      .map((top) => ({ left: left - 3, right: left + width + 3, top: top - 1, bottom: top + height + 1 }))
      .filter((box) => box.top >= 0 && box.bottom <= clientHeight)
      .find((box) => !taken.some((other) => overlap(box, other)) && !placed.some((other) => overlap(box, other.box)));
    if (!box) continue;
    element.style.transform = `translate(${Math.round(left)}px, ${Math.round(box.top + 1)}px)`;
    element.style.visibility = "visible";
    placed.push({ ...name, box });
  }
  return placed;
}
