// One sentence's F0, before and after, on the time axis of the edited audio.

const HEIGHT = 210, TOP = 24, BOTTOM = 26, LEFT = 54, MIN_PX_PER_S = 150, LABEL_GAP = 3;

function add(parent, tag, attributes, text = "") {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  parent.append(node);
  return node;
}

// Where a time in one take lies in the edited one, going by their word edges.
function warp(take, after) {
  const [from, to] = [take, after].map((t) => [0, ...t.words_s.flat(), t.duration_s]);
  return (time) => {
    const i = from.findIndex((edge) => edge > time);
    if (i < 1) return after.duration_s;
    return to[i - 1] + ((to[i] - to[i - 1]) * (time - from[i - 1])) / (from[i] - from[i - 1]);
  };
}

// Draws into `box`, and returns a function that moves the playhead to a time in either take.
// `onSeek` is given the index of a word that is clicked.
export function plot(box, sentence, onSeek) {
  const { before, after, words } = sentence;
  const [start, end] = [after.words_s[0][0] - 0.03, after.words_s.at(-1)[1] + 0.03];
  const width = Math.max(box.clientWidth, LEFT + Math.min(end - start, 30) * MIN_PX_PER_S);
  const voiced = [...before.f0_hz, ...after.f0_hz].filter(Boolean).sort((a, b) => a - b);
  const share = (part) => voiced[Math.floor(part * (voiced.length - 1))] ?? 150;
  const [low, high] = [share(0.01) / 1.12, share(0.995) * 1.1];
  const x = (time) => LEFT + ((width - LEFT) * (time - start)) / (end - start);
  const y = (hz) => TOP + ((HEIGHT - TOP - BOTTOM) * Math.log(high / hz)) / Math.log(high / low);

  box.replaceChildren();
  const opening = words.slice(0, 4).map((word) => word.text).join(" ");
  box.role = "img"; // On the box, which a browser makes a stop for the Tab key if it scrolls.
  box.ariaLabel = `Pitch of “${opening}…”, before and after: ${Math.round(share(0))} to ${Math.round(share(1))} Hz`;
  const svg = add(box, "svg", { width, height: HEIGHT, "aria-hidden": true });
  svg.onclick = (event) => {
    const at = event.clientX - svg.getBoundingClientRect().left;
    onSeek(Math.max(after.words_s.findLastIndex(([from]) => x(from) <= at), 0));
  };
  words.forEach((word, i) => {
    const [left, right] = after.words_s[i].map(x);
    const size = { y: TOP, width: Math.max(right - left - 2, 0), height: HEIGHT - TOP - BOTTOM };
    add(svg, "rect", { class: word.emphasis > 0 ? "band stressed" : "band", x: left + 1, rx: 4, ...size });
    const name = add(svg, "text", { class: "label", x: (left + right) / 2, y: HEIGHT - 8 }, word.text);
    if (name.getComputedTextLength() > right - left - LABEL_GAP) name.remove();
  });
  const step = [10, 20, 25, 50, 100, 200].find((hz) => (high - low) / hz < 6) ?? 500;
  for (let hz = Math.ceil(low / step) * step; hz < high; hz += step) {
    add(svg, "line", { class: "grid", x1: LEFT, x2: width, y1: y(hz), y2: y(hz) });
    add(svg, "text", { class: "tick", x: LEFT - 6, y: y(hz) }, `${hz} Hz`);
  }

  const warps = { before: warp(before, after), after: (time) => time };
  ["before", "after"].forEach((name, index) => {
    const { times_s, f0_hz } = sentence[name];
    const points = f0_hz.map((hz, i) => [x(warps[name](times_s[i])), hz]);
    const shown = points.map(([at, hz]) => hz > low && hz < high && at >= LEFT);
    const d = points.map(([at, hz], i) => (shown[i] ? `${shown[i - 1] ? "L" : "M"}${at},${y(hz)}` : ""));
    add(svg, "path", { class: `curve ${name}`, d: d.join("") });
    add(svg, "line", { class: `curve ${name}`, x1: LEFT + 90 * index, x2: LEFT + 90 * index + 22, y1: 9, y2: 9 });
    add(svg, "text", { x: LEFT + 90 * index + 28, y: 13 }, name);
  });

  const head = add(svg, "line", { class: "playhead", y1: TOP, y2: HEIGHT - BOTTOM });
  return (name, time) => {
    const at = warps[name](time - sentence[name].start_s);
    const inside = time >= sentence[name].start_s && at > start && at < end;
    head.style.visibility = inside ? "visible" : "hidden";
    if (inside) head.setAttribute("transform", `translate(${x(at)})`);
  };
}
