// One file's pressure over the whole function, against its limit and the steps of occupancy.

const CURVE_MARGIN = { left: 76, right: 104, top: 10, bottom: 8 };

class Curve {
  constructor(model) {
    this.model = model;
    this.canvas = byId("curve");
  }

  x(row) {
    const width = this.canvas.clientWidth - CURVE_MARGIN.left - CURVE_MARGIN.right;
    return CURVE_MARGIN.left + (width * row) / this.model.rows.length;
  }

  y(load) {
    const height = this.canvas.clientHeight - CURVE_MARGIN.top - CURVE_MARGIN.bottom;
    return CURVE_MARGIN.top + height * (1 - load / this.ceiling);
  }

  rowAt(event) {
    const row = Math.floor((event.offsetX - this.x(0)) / (this.x(1) - this.x(0)));
    return Math.max(0, Math.min(this.model.rows.length - 1, row));
  }

  /** `sight` is the rows that the listing shows. */
  paint(sight) {
    const pen = surface(this.canvas, this.canvas.clientWidth, this.canvas.clientHeight);
    const { file, lit } = this.model;
    if (!file) return;
    // A limit far above the peak would flatten the curve; it is then only named.
    const above = file.levels.map(([, most]) => most).filter((most) => most >= file.peak);
    const isNear = (count) => count <= 2 * file.peak;
    this.ceiling = Math.max(1, file.peak, isNear(file.limit) ? file.limit : 0,
      ...[Math.min(...above)].filter(isNear));
    if (sight[1] - sight[0] < this.model.rows.length) this.band(pen, sight, color("ink"), 0.08);
    this.area(pen, file);
    this.levels(pen, file);
    pen.fillStyle = color("lit");
    for (const [start, end] of lit?.spans ?? []) {
      pen.fillRect(this.x(start / 2), this.y(0) + 2, this.x(end / 2) - this.x(start / 2) + 1, 4);
    }
  }

  band(pen, [first, last], tint, alpha) {
    Object.assign(pen, { fillStyle: tint, globalAlpha: alpha });
    pen.fillRect(this.x(first), 0, this.x(last) - this.x(first), this.canvas.clientHeight);
    pen.globalAlpha = 1;
  }

  area(pen, file) {
    const outline = new Path2D();
    outline.moveTo(this.x(0), this.y(0));
    file.pressure.forEach((load, row) => {
      outline.lineTo(this.x(row), this.y(load));
      outline.lineTo(this.x(row + 1), this.y(load));
    });
    outline.lineTo(this.x(file.pressure.length), this.y(0));
    const border = file.limit ? Math.max(0, this.y(file.limit) - 1) : 0;
    for (const [tint, top, height] of [["bad", 0, border], ["accent", border, this.y(0)]]) {
      pen.save();
      pen.beginPath();
      pen.rect(0, top, this.canvas.clientWidth, height);
      pen.clip();
      pen.fillStyle = pen.strokeStyle = color(tint);
      pen.stroke(outline);
      pen.globalAlpha = tint === "bad" ? 0.4 : 0.16;
      pen.fill(outline);
      pen.restore();
    }
  }

  /** From the top down, without those whose labels would touch. */
  levels(pen, file) {
    const lines = file.levels
      .filter(([, most]) => most < file.limit && most <= this.ceiling)
      .map(([waves, most]) => [most, `${most}: ${waves} wave${waves > 1 ? "s" : ""}`, "faint"]);
    const isInSight = file.limit <= this.ceiling;
    if (file.limit && isInSight) lines.push([file.limit, `limit ${file.limit}`, "bad"]);
    const right = this.x(this.model.rows.length);
    let taken = -Infinity;
    pen.setLineDash([3, 3]);
    for (const [count, label, tint] of lines.sort((a, b) => b[0] - a[0])) {
      const y = Math.round(this.y(count)) + 0.5;
      if (y - taken < 11 || y > this.y(0) - 14) continue;
      taken = y;
      pen.fillStyle = pen.strokeStyle = color(tint);
      pen.stroke(new Path2D(`M${this.x(0)} ${y}H${right}`));
      pen.fillText(label, right + 6, y);
    }
    pen.fillStyle = color("faint");
    const summary = `peak ${file.peak}${file.limit ? ` of ${file.limit}` : ""}`;
    pen.fillText(summary, right + 6, this.y(0) - 2);
  }
}
