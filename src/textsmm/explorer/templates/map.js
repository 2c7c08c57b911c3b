// A name could hide all of so few points.
const FEW_POINTS = 15;

/** The map. Bokeh draws the points, and pans and zooms them; the names and the hover are HTML over it. */
class DocumentMap {
  constructor(collection, actions) {
    Object.assign(this, { collection, actions, placed: [], nLit: new Map(), ringed: null });
    this.rows = collection.rows.filter((row) => collection.x[row] !== null);
    this.size = { width: $("map").clientWidth, height: $("map").clientHeight };
    this.across = new Bokeh.Range1d();
    this.up = new Bokeh.Range1d();
    const wheel = new Bokeh.WheelZoomTool({ speed: 1 / 400 });
    this.plot = new Bokeh.Plot({
      x_range: this.across, y_range: this.up, sizing_mode: "stretch_both", min_border: 0, output_backend: "webgl",
      background_fill_color: null, border_fill_color: null, outline_line_color: null, toolbar_location: null,
      toolbar: new Bokeh.Toolbar({ tools: [new Bokeh.PanTool(), wheel], active_scroll: wheel }), context_menu: null,
    });
    [this.dim, this.lit] = [0.16, 0.72].map((alpha) => {
      const source = new Bokeh.ColumnDataSource({ data: { x: [], y: [], colour: [] } });
      const glyph = new Bokeh.Scatter({
        x: { field: "x" }, y: { field: "y" }, fill_color: { field: "colour" }, fill_alpha: alpha, line_color: null,
      });
      this.plot.add_glyph(glyph, source);
      return { source, glyph, rows: [] };
    });
    const named = collection.branches.filter((branch) => branch.anchor && branch.level !== "broad");
    this.names = new Map(named.map((branch) => [branch, make(`span.${branch.level}`, { dir: "auto" }, branch.name)]));
    $("names").append(...this.names.values());
    this.wholeScale = this.frame(collection.root);
    for (const range of [this.across, this.up]) range.change.connect(() => this.refresh());
    this.listen();
  }

  async show() {
    await Bokeh.Plotting.show(this.plot, $("plot"));
    new ResizeObserver(() => this.resize()).observe($("map"));
  }

  listen() {
    const at = (event) => {
      const { left, top } = $("map").getBoundingClientRect();
      return this.find(event.clientX - left, event.clientY - top, event.pointerType === "touch" ? 22 : 10);
    };
    let pressed;
    const handlers = {
      pointerdown: (event) => (pressed = event),
      pointerup: (event) => {
        // A drag or a pinch is no click.
        if (!pressed?.isPrimary || pressed.button || Math.hypot(event.clientX - pressed.clientX, event.clientY - pressed.clientY) > 6) return;
        const { branch, row } = at(event);
        if (branch) this.actions.chooseBranch(branch);
        else this.actions.read(row ?? null);
      },
      pointermove: (event) => {
        const found = event.buttons || event.pointerType === "touch" ? {} : at(event);
        this.actions.describe(found, event);
      },
      wheel: () => this.actions.describe({}),
    };
    for (const [name, handler] of Object.entries(handlers)) {
      $("map").addEventListener(name, handler, { capture: true, passive: true });
    }
    $("map").onpointerleave = () => this.actions.describe({});
    $("zoom-in").onclick = () => this.look(this.centre, this.scale * 1.8);
    $("zoom-out").onclick = () => this.look(this.centre, this.scale / 1.8);
    $("zoom-all").onclick = () => this.frame(this.collection.root);
  }

  get centre() {
    return [this.across, this.up].map((range) => (range.start + range.end) / 2);
  }

  /** Pixels for each unit of the map, which are the same both ways. */
  get scale() {
    return this.size.width / (this.across.end - this.across.start);
  }

  pixel(x, y) {
    return [(x - this.across.start) * this.scale, (this.up.end - y) * this.scale];
  }

  look([x, y], scale) {
    const [across, up] = [this.size.width / scale / 2, this.size.height / scale / 2];
    this.across.setv({ start: x - across, end: x + across });
    this.up.setv({ start: y - up, end: y + up });
  }

  /** Fit a branch's points into view, less its strays and with its surroundings. Returns the scale. */
  frame(branch) {
    const rows = this.rows.filter(branch.holds);
    if (!rows.length) return this.scale;
    const whole = branch === this.collection.root;
    const strays = Math.floor(rows.length * (whole ? 0 : 0.06));
    const ends = [this.collection.x, this.collection.y].map((values) => {
      const sorted = Float64Array.from(rows, (row) => values[row]).sort();
      return [sorted[strays], sorted.at(-1 - strays)];
    });
    const [width, height] = ends.map(([low, high]) => high - low || 1);
    const fitted = (share) => share * Math.min(this.size.width / width, this.size.height / height);
    const scale = whole ? fitted(0.88) : Math.max(this.wholeScale, Math.min(fitted(0.55), 3.5 * this.wholeScale));
    if (!whole && scale === this.wholeScale) return this.frame(this.collection.root);
    this.look(ends.map(([low, high]) => (low + high) / 2), scale);
    return scale;
  }

  resize() {
    const { centre, scale, size } = this;
    const now = { width: $("map").clientWidth, height: $("map").clientHeight };
    if (!now.width || !now.height) return;
    this.size = now;
    const zoom = size.width && size.height ? scale / this.wholeScale : null;
    this.wholeScale = this.frame(this.collection.root);
    if (zoom) this.look(centre, zoom * this.wholeScale);
  }

  /** Light these rows and dim the others. */
  paint(rows, { branch, query, group, colourBy, reading }) {
    const { collection } = this;
    const lit = new Set(rows);
    this.lit.rows = this.rows.filter((row) => lit.has(row));
    this.dim.rows = this.rows.filter((row) => !lit.has(row));
    for (const layer of [this.dim, this.lit]) {
      layer.source.data = {
        x: Float32Array.from(layer.rows, (row) => collection.x[row]),
        y: Float32Array.from(layer.rows, (row) => collection.y[row]),
        colour: layer.rows.map((row) => (layer === this.lit ? collection.colourOf(row, colourBy) : collection.otherColour)),
      };
    }
    const filtered = Boolean(query.trim() || group);
    const count = collection.counter(rows);
    for (const [named, element] of this.names) {
      this.nLit.set(named, count(named));
      element.classList.toggle("faded", !count(named));
      element.classList.toggle("chosen", named === branch);
      element.classList.toggle("behind", filtered && count(named) < FEW_POINTS);
    }
    this.chosen = branch;
    this.pointAt(reading);
    this.refresh();
  }

  /** Put a ring round a row's point, or with null take it away. */
  pointAt(row) {
    this.ringed = row;
    $("ring").hidden = row === null || this.collection.x[row] === null;
    if ($("ring").hidden) return;
    const [x, y] = this.pixel(this.collection.x[row], this.collection.y[row]);
    Object.assign($("ring").style, { left: `${x}px`, top: `${y}px` });
  }

  /** Move what lies over the points, once for each frame. */
  refresh() {
    cancelAnimationFrame(this.pending);
    this.pending = requestAnimationFrame(() => {
      const zoom = this.scale / this.wholeScale;
      const room = Math.sqrt((this.size.width * this.size.height * zoom) / this.rows.length);
      const size = Math.max(2, Math.min(Math.round(0.8 * room) / 2, 9));
      this.dim.glyph.size = size;
      // A few matches among many points must stand out.
      const few = this.lit.rows.length < 0.05 * this.rows.length;
      this.lit.glyph.setv({ size: few ? Math.max(size, 7) : size, fill_alpha: few ? 0.9 : 0.72 });
      this.pointAt(this.ringed);
      this.placeNames(zoom);
    });
  }

  /** Zooming in brings out the names of finer branches, as their points come to cover enough of the screen. */
  placeNames(zoom) {
    const covers = (branch) => (branch.size / this.collection.root.size) * zoom ** 2;
    const rank = (branch) => 4 * (branch === this.chosen) + 2 * (this.nLit.get(branch) > 0) + (branch.level === "topic");
    const names = [...this.names]
      .filter(([branch]) => branch.level === "topic" || branch === this.chosen || (zoom > 1.5 && covers(branch) > 0.035))
      .sort(([a], [b]) => rank(b) - rank(a) || this.nLit.get(b) - this.nLit.get(a) || b.size - a.size)
      .map(([branch, element]) => {
        const [x, y] = this.pixel(...branch.anchor);
        return { branch, element, x, y: branch.size < FEW_POINTS && y > 24 ? y - 18 : y };
      });
    const controls = [$("zoom"), $("filters")].map(({ offsetLeft, offsetTop, offsetWidth, offsetHeight }) => (
      { left: offsetLeft, top: offsetTop, right: offsetLeft + offsetWidth, bottom: offsetTop + offsetHeight }
    ));
    this.placed = placeNames($("names"), names, controls);
  }

  /** The name at this pixel, or else the nearest point within `reach`: a lit one before a dim one. */
  find(left, top, reach) {
    const name = this.placed.find(({ box }) => box.left < left && left < box.right && box.top < top && top < box.bottom);
    if (name && !name.element.classList.contains("behind")) return { branch: name.branch };
    const { scale, collection } = this;
    const [x, y] = [this.across.start + left / scale, this.up.end - top / scale];
    for (const layer of [this.lit, this.dim]) {
      let nearest;
      let least = (reach / scale) ** 2;
      for (const row of layer.rows) {
        const distance = (collection.x[row] - x) ** 2 + (collection.y[row] - y) ** 2;
        if (distance < least) [nearest, least] = [row, distance];
      }
      if (nearest !== undefined) return { row: nearest };
      if (name) return { branch: name.branch };
    }
    return {};
  }
}
