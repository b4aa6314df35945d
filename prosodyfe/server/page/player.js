// Plays either take. The place in them is a word, so that the two can be compared anywhere.

const $ = (id) => document.getElementById(id);
const TAKES = ["before", "after"];
const LEAD_S = 0.03, TAIL_S = 0.2; // Around the words that are played.

let words = []; // Each one's text, and its start and end in each take.
let place = 0;
let passage = null; // The first and last word to play, if not all.
let onMove, onRefused;

export function setUp(callbacks) {
  ({ onMove, onRefused } = callbacks);
  for (const name of TAKES) {
    $(name).onplay = animate;
    $(name).ontimeupdate = $(name).onpause = follow; // A hidden tab has no animation frames.
    $(name).onended = rewind;
    $(`play-${name}`).onclick = () => (playing() === name ? pause() : play(name));
  }
  $("seek").oninput = () => seek($("seek").valueAsNumber);
}

export function load(sentences) {
  pause();
  words = sentences.flatMap((sentence) =>
    sentence.words.map(({ text }, i) => {
      const span = (take) => take.words_s[i].map((time) => take.start_s + time);
      return { text, before: span(sentence.before), after: span(sentence.after) };
    }),
  );
  $("seek").max = words.length - 1;
  seek(0);
}

export function playing() {
  return TAKES.find((name) => !$(name).paused);
}

export function pause() {
  for (const name of TAKES) $(name).pause();
}

export function seek(number) {
  passage = null;
  setPlace(number);
  if (playing()) play(playing());
  follow();
}

export function play(name) {
  pause();
  $(name).currentTime = place ? start(name, place) : 0;
  $(name).play().catch((error) => error.name !== "AbortError" && onRefused(error));
}

// Then the place goes back to `first`, so that the other take starts there too.
export function playPassage(name, first, last) {
  seek(first);
  passage = { first, last };
  play(name);
}

function start(name, number) {
  return Math.max(words[number][name][0] - LEAD_S, 0);
}

function setPlace(number) {
  place = $("seek").value = number;
  $("seek").ariaValueText = `${words[number].text}, word ${number + 1} of ${words.length}`;
}

function rewind() {
  pause();
  seek(passage?.first ?? 0);
}

export function follow() {
  if (!words.length) return;
  const name = playing();
  const time = name ? $(name).currentTime : start("after", place) + LEAD_S;
  if (name && passage && time > words[passage.last][name][1] + TAIL_S) return rewind();
  if (name) {
    const reached = Math.min(words.findLastIndex((word) => word[name][0] <= time), passage?.last ?? Infinity);
    if (reached > place) setPlace(reached);
  }
  for (const take of TAKES) $(`play-${take}`).ariaPressed = take === name;
  onMove(name ?? "after", time);
}

function animate() {
  follow();
  if (playing()) requestAnimationFrame(animate);
}
