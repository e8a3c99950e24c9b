// Shows what the exported `model` makes of the typed row. Users' text goes in by textContent only.
const [fields, result, answer, reasons, working] = ["row", "result", "answer", "reasons", "working"].map((id) => document.getElementById(id));
const cards = [...document.querySelectorAll(".rules > li")];
const numberOf = (rule) => rule.shownAt + 1; // in the page's list, which may not be the order in which rules are tried
const percent = (share, digits = 1) => `${(100 * share).toFixed(digits)}%`;
const signed = (points) => `${points > 0 ? "+" : ""}${points.toFixed(2)}`;

// `deciding` is the position of the rule that settles the row, or null where points add up.
function decided(readings) {
  const { prediction, probabilities, steps } = model.decide(Object.fromEntries(form.fields.map(({ name }, at) => [name, readings[at].cell])));
  const fired = (steps.rule ?? steps.deciding_rule) - 1;
  const category = (column) => Number(form.fields.find((field) => field.column === column).input.value || NaN);
  const value = (column) => steps[`value_${column}`] ?? category(column);
  return { probabilities, steps, value, winner: model.CLASSES.indexOf(prediction), deciding: form.rules[fired]?.decides ? fired : null };
}

function trainingRecord({ support, precision }) {
  if (!support) return "met no training row";
  return `was right on ${percent(precision)} of its ${support.toLocaleString("en")} training row${support === 1 ? "" : "s"}`;
}

function headline({ winner, probabilities, deciding }) {
  const isAlarm = form.positive.length > 0, isFlagged = form.positive.includes(winner), rule = form.rules[deciding];
  const named = form.positive.length > 1 ? ` as ${form.classes[winner]}` : "";
  const verdict = !isAlarm ? form.classes[winner] : isFlagged ? `Flagged${named}` : "Not flagged";
  const risk = sum(form.positive.map((label) => probabilities[label]));
  if (rule && isAlarm && form.isCrisp) return `${verdict}: rule ${numberOf(rule)} decides, and the risk is ${percent(risk)}`;
  // A rule ahead of the points claims certainty, so its record says more than its probability.
  if (rule) return `${verdict}: rule ${numberOf(rule)} decides, and ${trainingRecord(rule)}`;
  if (!isAlarm) return `${verdict}: its probability is ${percent(probabilities[winner])}`;
  if (form.flaggedFrom === null) return `${verdict}: the risk is ${percent(risk)}`;
  let digits = 1; // a risk that falls just short must not read the same as the threshold
  while (!isFlagged && digits < 6 && percent(risk, digits) === percent(form.flaggedFrom, digits)) digits++;
  return `${verdict}: the risk is ${percent(risk, digits)}, and we flag from ${percent(form.flaggedFrom, digits)}`;
}

function noteFor(field, value) {
  if (Number.isNaN(value)) return field.ifEmpty;
  if ((value < field.low || value > field.high) && !field.codes.includes(value)) return field.ifOutside;
  if (field.absent.includes(value)) return "No training row had this value, so the answer is a guess.";
  if (field.anyOther && !field.anyOther.named.includes(value)) return field.anyOther.note;
  return field.kind === "nominal" && value === UNSEEN ? "No rule names this value." : "";
}

function append(parent, tag, text) {
  parent.appendChild(document.createElement(tag)).textContent = text;
}

function addRow(texts, tag = "td") {
  const row = working.insertRow();
  for (const text of texts) append(row, tag, text);
  return row;
}

function showWorking(row) {
  const labels = form.signedFor === null ? [...form.classes.keys()] : [form.signedFor];
  const cells = (points) => labels.map((label) => (points[label] ? signed(points[label]) : "0"));
  if (row.deciding === null) {
    addRow(["Points for", ...labels.map((label) => form.classes[label])], "th");
    form.rules.forEach((rule, at) => {
      if (!rule.decides && pointsOf(row, at).some(Boolean)) addRow([rule.name, ...cells(pointsOf(row, at))]);
    });
    addRow(["Total points", ...cells(totalPoints(row))]).className = "own";
  } else {
    const rule = form.rules[row.deciding];
    working.createCaption().textContent = `Rule ${numberOf(rule)}: ${rule.text}`;
  }
  if (form.positive.length) return; // an alarm has one probability, which the answer gives
  form.classes.forEach((name, at) => addRow([`Probability of ${name}`, percent(row.probabilities[at])]));
}

// Puts the row on a line's curve, or on the bar of its value.
function markLine(card, value, points) {
  const bars = [...card.querySelectorAll("[data-values]")], chart = card.querySelector("svg[data-low]");
  const own = bars.find((bar) => JSON.parse(bar.dataset.values).includes(Number.isNaN(value) ? null : value));
  const isLeftOut = Number.isNaN(value) && !card.querySelector(".groups");
  (own ?? (isLeftOut ? null : bars.find((bar) => bar.dataset.values === "[]")))?.classList.add("here");
  if (own || !chart || Number.isNaN(value)) return;
  const [low, high, zero, unit] = ["low", "high", "zero", "unit"].map((name) => Number(chart.dataset[name]));
  const dot = chart.querySelector("circle");
  dot.setAttribute("cx", 300 * Math.max(0, Math.min(1, (value - low) / (high - low))));
  dot.setAttribute("cy", zero - unit * points);
  dot.classList.add("here");
}

function markRules(row) {
  if (row.deciding !== null) {
    const card = cards[form.rules[row.deciding].shownAt];
    card.classList.add("here");
    card.querySelector("output").textContent = "This rule decides the row in the form.";
    return;
  }
  form.rules.forEach(({ decides, tested, shownAt }, at) => {
    if (decides || !tested.length) return;
    const card = cards[shownAt], points = row.steps[`line_${at + 1}`];
    const outcome = form.signedFor === null ? `it holds ${percent(row.steps[`rule_${at + 1}`] ?? 0, 0)}` : `it gets ${signed(points)}`;
    card.querySelector("output").textContent = `In the form, ${valuesText(row, tested)}, so ${outcome}.`;
    if (card.classList.contains("line")) markLine(card, row.value(tested[0]), points);
  });
}

function update() {
  for (const part of [working, reasons, ...document.querySelectorAll("output")]) part.replaceChildren();
  for (const part of document.querySelectorAll(".here")) part.classList.remove("here");
  result.className = "";
  const readings = form.fields.map(readField), row = decided(readings);
  form.fields.forEach((field, at) => {
    const { error, note = "" } = readings[at];
    field.note.textContent = error ?? `${note} ${noteFor(field, row.value(field.column))}`.trim();
    field.input.setAttribute("aria-invalid", Boolean(error));
  });
  const unread = form.fields.filter((_, at) => readings[at].error).map(({ name }) => name);
  if (unread.length) {
    answer.textContent = `No answer. The form cannot read ${new Intl.ListFormat("en").format(unread)}.`;
    result.className = "unread";
    return;
  }
  answer.textContent = headline(row);
  result.className = form.positive.includes(row.winner) ? "flagged" : "";
  for (const reason of reasonsFor(row)) append(reasons, "li", reason);
  showWorking(row);
  markRules(row);
}

for (const field of form.fields) {
  field.input = document.getElementById(`field-${field.column}`);
  field.note = document.getElementById(`note-${field.column}`);
  field.input.value = field.example;
}
fields.addEventListener("input", update);
fields.addEventListener("submit", (event) => event.preventDefault());
fields.addEventListener("reset", () => setTimeout(update)); // the event comes before the fields are emptied
update();
