// A card for each sentence, with its words as buttons. Their size never depends on their emphasis.

function element(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

export function card(sentence, index) {
  const words = Object.assign(element("div", "words"), { role: "toolbar", ariaLabel: `Sentence ${index + 1}`, dir: "auto" });
  words.setAttribute("aria-describedby", "help word-keys");
  words.append(...sentence.words.map(button));
  const predicted = sentence.words.filter((word) => word.reason && !word.mark);
  const reasons = predicted.sort((a, b) => b.focus - a.focus).map((word) => `${word.text}: ${word.reason}`);
  const node = element("div", "card");
  node.append(words, element("p", "reasons", reasons.join(" · ")), element("div", "plot"));
  return node;
}

function button(word) {
  const node = element("button", "word");
  node.classList.toggle("stressed", word.emphasis > 0);
  node.classList.toggle("reduced", word.emphasis < 0);
  node.classList.toggle("marked", Boolean(word.mark));
  const meter = element("span", "meter");
  meter.style.setProperty("--focus", `${100 * word.focus}%`);
  const focus = word.focus.toFixed(2);
  node.append(element("span", "text", word.opening + word.text + word.closing), meter, element("small", "", word.mark ?? focus));
  const effect = ["reduced", "no emphasis", "emphasised"][Math.sign(word.emphasis) + 1];
  const note = word.mark ? `marked ${word.mark}` : [effect, `focus ${focus}`, word.reason].filter(Boolean).join(", ");
  node.ariaLabel = node.title = `${word.text}: ${note}`;
  return node;
}

export function buttons() {
  return [...document.querySelectorAll(".word")];
}

// The words are one stop for the Tab key.
export function setTabStop(number) {
  buttons().forEach((node, i) => (node.tabIndex = i === number ? 0 : -1));
}

// Shows at once a mark that the server has yet to speak.
export function showPending(marks) {
  buttons().forEach((node, i) => {
    if (i in marks) node.lastChild.dataset.pending = marks[i] ?? "automatic";
    else delete node.lastChild.dataset.pending;
  });
}
