import { plot } from "./plot.js";

const $ = (id) => document.getElementById(id);
const TAKES = ["before", "after"];
const NEXT_MARK = { null: "moderate", none: "moderate", moderate: "strong", strong: "reduced", reduced: null };

let asked = null; // The text, context and voice on show.
let marks = {}; // The user's own changes to it, by word number.
let sentences = [];
let playheads = [];
let pending = null;

function element(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

async function call(path, options = {}) {
  const headers = { "Content-Type": "application/json", Authorization: `Bearer ${$("key").value}` };
  const response = await fetch(path, { headers, ...options });
  const body = await response.json();
  if (response.status === 401) $("keys").hidden = false;
  if (!response.ok) throw new Error(body.error.message);
  return body;
}

async function listVoices() {
  const { voices } = await call("v1/audio/voices");
  const chosen = $("voice").value;
  $("voice").replaceChildren(...voices.map((v) => new Option(`${v.name} (${v.lang})`, v.id)));
  $("voice").value = chosen;
  $("voices").hidden = voices.length < 2;
}

// Asks for a preview. A newer request takes the place of one that is still running.
async function speak(request, changes) {
  pending?.abort();
  const { signal } = (pending = new AbortController());
  $("status").textContent = "Speaking…";
  $("sentences").ariaBusy = "true";
  try {
    const body = JSON.stringify({ ...request, marks: changes });
    const result = await call("preview", { method: "POST", body, signal });
    [asked, marks] = [request, changes];
    show(result);
    play("after");
  } catch (error) {
    if (signal.aborted) return;
    $("error").textContent = error.message;
    $("status").textContent = "";
  }
  $("sentences").ariaBusy = "false";
}

function show(result) {
  sentences = result.sentences;
  $("error").textContent = result.warnings.join("\n");
  $("result").hidden = false;
  $("reset").hidden = !Object.keys(marks).length;
  for (const name of TAKES) {
    const bytes = Uint8Array.from(atob(result[name]), (character) => character.charCodeAt(0));
    point($(name), "src", bytes, "audio/wav");
  }
  $("save-audio").href = $("after").src;
  point($("save-plan"), "href", result.plan, "application/json");

  const focused = wordButtons().indexOf(document.activeElement);
  let number = 0;
  $("sentences").replaceChildren(
    ...sentences.map((sentence, index) => {
      const words = Object.assign(element("div", "words"), { role: "toolbar", ariaLabel: `Sentence ${index + 1}` });
      words.setAttribute("aria-describedby", "help");
      words.append(...sentence.words.map((word) => wordButton(word, number++)));
      const card = element("div", "card");
      card.append(words, element("div", "plot"));
      return card;
    }),
  );
  draw();
  moveTo(Math.max(focused, 0), focused >= 0);
  const stressed = sentences.flatMap((s) => s.words).filter((word) => word.emphasis > 0);
  $("status").textContent = `Emphasis: ${stressed.map((word) => word.text).join(", ") || "none"}`;
}

function point(node, attribute, content, type) {
  URL.revokeObjectURL(node[attribute]);
  node[attribute] = URL.createObjectURL(new Blob([content], { type }));
}

function wordButton(word, number) {
  const button = element("button", "word");
  button.classList.toggle("stressed", word.emphasis > 0);
  button.classList.toggle("reduced", word.emphasis < 0);
  button.classList.toggle("changed", Boolean(marks[number]));
  const meter = element("span", "meter");
  meter.style.setProperty("--focus", `${100 * word.focus}%`);
  const note = [word.focus.toFixed(2), word.reason].filter(Boolean).join(" · ");
  button.append(element("span", "text", word.text + word.gap.trim()), meter, element("small", "", note));
  button.ariaLabel = `${word.text}: focus ${note}`;
  button.onclick = () => {
    moveTo(number);
    marks = { ...marks, [number]: NEXT_MARK[number in marks ? marks[number] : word.mark] };
    speak(asked, marks);
  };
  return button;
}

function wordButtons() {
  return [...document.querySelectorAll(".word")];
}

// The words are one stop for the Tab key.
function moveTo(number, focus = true) {
  wordButtons().forEach((button, i) => {
    button.tabIndex = i === number ? 0 : -1;
    if (focus && i === number) button.focus();
  });
}

function draw() {
  playheads = [...document.querySelectorAll(".plot")].map((box, i) => plot(box, sentences[i]));
}

function play(name) {
  for (const other of TAKES) $(other).pause();
  $(name).currentTime = 0;
  $(name).play().catch(() => {}); // A browser may refuse sound that no click asked for.
}

function follow() {
  const playing = TAKES.find((name) => !$(name).paused);
  for (const name of TAKES) $(`play-${name}`).ariaPressed = name === playing;
  for (const move of playheads) move(playing, playing && $(playing).currentTime);
  if (playing) requestAnimationFrame(follow);
}

for (const name of TAKES) {
  $(name).onplay = follow;
  $(`play-${name}`).onclick = () => ($(name).paused ? play(name) : $(name).pause());
}
$("form").onsubmit = (event) => {
  event.preventDefault();
  speak({ input: $("text").value, context: $("context").value, voice: $("voice").value }, {});
};
$("form").onkeydown = (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    $("form").requestSubmit();
  }
};
$("sentences").onkeydown = (event) => {
  const buttons = wordButtons();
  const at = buttons.indexOf(event.target);
  const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: buttons.length - 1 }[event.key];
  if (at >= 0 && buttons[to]) {
    event.preventDefault();
    moveTo(to);
  }
};
$("reset").onclick = () => {
  moveTo(0);
  speak(asked, {});
};
$("key").onchange = () => listVoices().catch(() => {});
addEventListener("resize", draw);
listVoices().catch(() => {}); // Speaking reports whatever is wrong.
