// The form and its result. The marks live in the Text box, so whatever keeps the text keeps them.

import * as api from "./api.js";
import * as player from "./player.js";
import { plot } from "./plot.js";
import * as words from "./words.js";

const $ = (id) => document.getElementById(id);
const FIELDS = { input: $("text"), context: $("context"), voice: $("voice") };
const NEXT_MARK = { null: "moderate", none: "moderate", moderate: "strong", strong: "reduced", reduced: null };
const SLOW_MS = 10_000;
const STORAGE_KEY = "prosodyfe";

let settings = null; // The server's voices and limit.
let shown = null; // The last reply, with the context and voice that it was asked for with.
let pending = null; // The request under way.
let undoable = []; // The texts before each click, since the user last edited it.
let playheads = [];
let contextIsSample = true;

// Asking

function typed() {
  return { input: $("text").value, context: $("context").value, voice: $("voice").value };
}

function isStale() {
  return Boolean(shown) && Object.keys(FIELDS).some((name) => FIELDS[name].value !== shown[name]);
}

async function loadSettings(signal = new AbortController().signal) {
  settings = await api.settings($("key").value, signal);
  const chosen = $("voice").value;
  const options = settings.voices.map(({ id, name, lang }) => new Option(`${name} (${lang})`, id, false, id === chosen));
  $("voice").replaceChildren(...options);
}

// Shows the reply, and says whether one came. A newer request takes the place of one under way.
// `change` is the `marks` to write into the text, or another `input` to put in its place.
async function ask(change = null) {
  pending?.controller.abort();
  const own = (pending = { controller: new AbortController(), change });
  const { signal } = own.controller;
  const slow = setTimeout(() => own === pending && say("Still waiting for the server…"), SLOW_MS);
  report("");
  refresh();
  try {
    if (!settings) await loadSettings(signal);
    const { input, context, voice } = change ? shown : typed();
    const asked = { input, context, voice };
    const reply = await api.preview({ ...asked, ...change }, settings.maxCharacters, $("key").value, signal);
    if (change) rewrite(asked.input, reply.input);
    else if (reply.input !== shown?.input) undoable = [];
    show({ ...asked, ...reply });
    return true;
  } catch (error) {
    if (!signal.aborted) fail(error, change ? "That change was not made. " : "");
    return false;
  } finally {
    clearTimeout(slow);
    if (own === pending) {
      pending = null;
      refresh();
    }
  }
}

async function speak() {
  if (pending?.change) {
    pending.thenSpeak = true; // Its marks are not in the text yet.
  } else if (await ask()) {
    player.play("after");
  }
}

// Makes a change to the text on show, and plays the sentence of word `number`.
async function amend(change, number) {
  const done = ask(change);
  const own = pending;
  if (!(await done)) return false;
  if (own.thenSpeak && isStale()) speak();
  else playSentence(number);
  return true;
}

async function click(number) {
  if (!canAmend()) return;
  const { input } = shown;
  const marks = pending?.change?.marks ?? {};
  const mark = NEXT_MARK[number in marks ? marks[number] : allWords()[number].mark];
  if (await amend({ marks: { ...marks, [number]: mark } }, number)) undoable.push({ input, number });
  refresh();
}

async function undo() {
  if (!canAmend()) return;
  if (pending?.change) return pending.controller.abort();
  const last = undoable.at(-1);
  if (last && (await amend({ input: last.input }, last.number))) undoable.pop();
  refresh();
}

// Clicks gather while they wait, but their word numbers would not fit any other text.
function canAmend() {
  if (!isStale() && !pending?.change?.input) return true;
  report(pending ? "Wait for the new words, or press Cancel." : "These words are out of date. Press Update first.");
  return false;
}

// Puts the server's change in the Text box, beside any edit that the user made meanwhile.
function rewrite(old, changed) {
  const { value } = $("text");
  const [ours, theirs] = [difference(old, changed), difference(old, value)];
  let shift = 0;
  if (value !== old && ours.end > theirs.start) {
    if (theirs.end > ours.start) throw new api.Failure("The same words were edited meanwhile. Press Update.");
    shift = value.length - old.length;
  }
  $("text").setRangeText(ours.text, ours.start + shift, ours.end + shift, "preserve");
}

// The one stretch of `old` to replace, and its new text.
function difference(old, changed) {
  let [start, end] = [0, old.length];
  const growth = changed.length - old.length;
  while (start < end && old[start] === changed[start]) start++;
  while (end > start && end + growth > start && old[end - 1] === changed[end + growth - 1]) end--;
  return { start, end, text: changed.slice(start, end + growth) };
}

// Showing

function allWords() {
  return shown.sentences.flatMap((sentence) => sentence.words);
}

function firstWordOf(index) {
  return shown.sentences.slice(0, index).reduce((count, sentence) => count + sentence.words.length, 0);
}

function playSentence(number) {
  const index = shown.sentences.findLastIndex((_, i) => firstWordOf(i) <= number);
  player.playPassage("after", firstWordOf(index), firstWordOf(index + 1) - 1);
}

function show(result) {
  const focused = words.buttons().indexOf(document.activeElement);
  const scrolls = plots().map((box) => box.scrollLeft);
  const warned = shown?.warnings ?? [];
  const isFirst = !shown;
  shown = result;
  $("result").hidden = false;
  $("marked").value = result.marked ?? result.input;
  for (const name of ["before", "after"]) {
    const bytes = Uint8Array.from(atob(result[name]), (character) => character.charCodeAt(0));
    point($(name), "src", bytes, "audio/wav");
  }
  $("save-audio").href = $("after").src;
  point($("save-plan"), "href", result.plan, "application/json");

  $("sentences").replaceChildren(...result.sentences.map(words.card));
  player.load(result.sentences);
  draw(scrolls);
  const number = Math.min(focused, allWords().length - 1);
  words.setTabStop(Math.max(number, 0));
  words.buttons()[number]?.focus({ preventScroll: true });
  if (!pending.change || result.warnings.join() !== warned.join()) report(result.warnings.join("\n"));
  if (isFirst) $("sentences").querySelector(".word").scrollIntoView({ block: "nearest" });
}

function point(node, attribute, content, type) {
  URL.revokeObjectURL(node[attribute]);
  node[attribute] = URL.createObjectURL(new Blob([content], { type }));
}

function plots() {
  return [...document.querySelectorAll(".plot")];
}

function draw(scrolls = plots().map((box) => box.scrollLeft)) {
  playheads = plots().map((box, index) => {
    const move = plot(box, shown.sentences[index], (word) => playFrom(player.playing() ?? "after", firstWordOf(index) + word));
    box.scrollLeft = scrolls[index] ?? 0;
    return move;
  });
  player.follow();
}

function playFrom(take, number) {
  player.seek(number);
  player.play(take);
}

// Brings all that depends on the state up to date.
function refresh() {
  const stale = isStale();
  const marks = pending?.change?.marks;
  $("result").classList.toggle("stale", stale);
  $("sentences").ariaBusy = Boolean(pending);
  for (const button of words.buttons()) button.ariaDisabled = stale;
  words.showPending(marks ?? {});
  $("undo").ariaDisabled = stale || !(undoable.length || marks);
  $("cancel").hidden = !pending;
  $("update").hidden = !stale || Boolean(pending);
  if (pending) say("Speaking…");
  else if (stale) say("The result is out of date.");
  else say(shown ? summary() : "");
  store();
}

function summary() {
  const stressed = allWords().filter((word) => word.emphasis > 0);
  return `Emphasis: ${stressed.map((word) => word.text).join(", ") || "none"}`;
}

function say(status) {
  if ($("status").textContent !== status) $("status").textContent = status; // Or it is announced again.
}

function report(problem, field = null) {
  $("error").textContent = problem;
  for (const [name, box] of Object.entries({ ...FIELDS, key: $("key") })) box.ariaInvalid = name === field;
}

function fail(error, prefix = "") {
  const known = error instanceof api.Failure;
  let message = known ? error.message : `The page failed (${error.message}). Reload it; your text is kept.`;
  if (error.field === "key") $("keys").hidden = false;
  if (error.field === "voice") {
    message += " If the menu has none, start the server with --add-voice NAME=LANGUAGE.";
    settings = null; // It may have been restarted with other voices.
  }
  report(prefix + message, error.field);
}

async function copy() {
  if (isStale()) return report("The marked-up text is out of date. Press Update first.");
  if (!shown.marked) report("Some predicted stresses could not be written as marks. Download the plan to keep them.");
  try {
    await navigator.clipboard.writeText($("marked").value);
    say("Copied the marked-up text.");
  } catch {
    $("copy-by-hand").hidden = false; // Plain HTTP has no clipboard, but on localhost.
    $("marked").focus();
    $("marked").select();
    say("Copy the selected text.");
  }
}

// Reloading. What is stored goes with the tab, and never includes the key.

function store() {
  try {
    const spoken = Boolean(shown) && !isStale();
    sessionStorage.setItem(STORAGE_KEY, JSON.stringify({ ...typed(), contextIsSample, spoken }));
  } catch {
    // A browser may forbid it.
  }
}

function restore() {
  try {
    const stored = JSON.parse(sessionStorage.getItem(STORAGE_KEY));
    if (!stored) return false;
    $("voice").replaceChildren(new Option(stored.voice));
    for (const [name, box] of Object.entries(FIELDS)) box.value = stored[name];
    contextIsSample = stored.contextIsSample;
    return stored.spoken;
  } catch {
    return false;
  }
}

// Events

$("form").oninput = ({ target }) => {
  const letters = (text) => text.replace(/\{\w*\}?|\P{L}/gu, "");
  if (target === $("context")) contextIsSample = false;
  if (contextIsSample && letters($("text").value) !== letters($("text").defaultValue)) {
    contextIsSample = false;
    $("context").value = "";
  }
  refresh();
};
$("form").onsubmit = (event) => {
  event.preventDefault();
  speak();
};
$("form").onkeydown = (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    speak();
  }
};
$("sentences").onclick = (event) => {
  const button = event.target.closest(".word");
  if (!button) return;
  button.focus({ preventScroll: true }); // Safari gives a button no focus.
  click(words.buttons().indexOf(button));
};
$("sentences").addEventListener("focusin", ({ target }) => {
  if (target.matches(".word")) words.setTabStop(words.buttons().indexOf(target));
});
$("sentences").onkeydown = (event) => {
  const buttons = words.buttons();
  const at = buttons.indexOf(event.target);
  if (at < 0 || event.ctrlKey || event.metaKey || event.altKey) return;
  const right = event.target.matches(":dir(rtl)") ? -1 : 1;
  const to = { ArrowLeft: at - right, ArrowRight: at + right, Home: 0, End: buttons.length - 1 }[event.key];
  const take = { a: "after", b: "before" }[event.key.toLowerCase()];
  if (take) playFrom(take, at);
  if (take || buttons[to]) event.preventDefault();
  buttons[to]?.focus();
};
$("key").onchange = () => loadSettings().then(() => report(""), fail);
$("undo").onclick = undo;
$("copy").onclick = copy;
// These three vanish when pressed, so the focus needs somewhere to go.
const actions = { update: speak, cancel: () => pending?.controller.abort(), dismiss: () => report("") };
for (const [id, action] of Object.entries(actions)) {
  $(id).onclick = () => {
    (document.querySelector('.word[tabindex="0"]') ?? $("speak")).focus({ preventScroll: true });
    action();
  };
}

// A phone's window changes height as it scrolls, which is no reason to draw again.
let drawnWidth = innerWidth;
addEventListener("resize", () => {
  if (innerWidth !== drawnWidth) draw();
  drawnWidth = innerWidth;
});
new ResizeObserver(() => document.documentElement.style.setProperty("--notices", `${$("notices").offsetHeight}px`)).observe($("notices"));

player.setUp({
  onMove: (take, time) => playheads.forEach((move) => move(take, time)),
  onRefused: (error) =>
    error.name === "NotAllowedError"
      ? say(`Press After to listen. ${summary()}`)
      : report("This browser cannot play the audio. Use “Download audio” to hear it."),
});
if (restore()) ask();
else loadSettings().catch(fail);
