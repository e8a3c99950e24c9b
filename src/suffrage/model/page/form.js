// Shows what the exported `model` makes of the typed row. Users' text goes in by textContent only.
const [fields, result, answer, reasons, working] = ["row", "result", "answer", "reasons", "working"].map((id) => document.getElementById(id));
const cards = [...document.querySelectorAll(".rules > li")];
const NO_CATEGORY = "\u0001"; // what the model is given for "any other"
const percent = (share, digits = 1) => `${(100 * share).toFixed(digits)}%`;
const signed = (points) => `${points > 0 ? "+" : ""}${points.toFixed(2)}`;

function typed({ input, name, kind, categories }) {
  if (input.validity.badInput) throw new RangeError(`${name}: this must be a number`);
  if (input.value === "") return null;
  if (kind === "nominal") return categories[input.value]?.[0] ?? NO_CATEGORY;
  return kind === "numeric" ? input.valueAsNumber : input.value;
}

// `deciding` is the position of the rule that settles the row, or null where points add up.
function decided() {
  const { prediction, probabilities, steps } = model.decide(Object.fromEntries(form.fields.map((field) => [field.name, typed(field)])));
  const fired = (steps.rule ?? steps.deciding_rule) - 1;
  const category = (column) => Number(form.fields.find((field) => field.column === column).input.value || NaN);
  const value = (column) => steps[`value_${column}`] ?? category(column);
  return { probabilities, steps, value, winner: model.CLASSES.indexOf(prediction), deciding: form.rules[fired]?.decides ? fired : null };
}

function headline({ winner, probabilities, deciding }) {
  const isFlagged = form.positive.includes(winner), rule = form.rules[deciding];
  const named = form.positive.length > 1 ? ` as ${form.classes[winner]}` : "";
  const verdict = isFlagged ? `Flagged${named}` : "Not flagged";
  if (rule) {
    const rows = rule.support === 1 ? "1 training row" : `${rule.support.toLocaleString("en")} training rows`;
    if (rule.support && form.positive.length && form.classes.length === 2)
      return `${verdict}: the risk was ${percent(isFlagged ? rule.precision : 1 - rule.precision)} in the ${rows} under the same rule`;
    const record = rule.support ? `was right on ${percent(rule.precision)} of its ${rows}` : "met no training row";
    return `${form.positive.length ? verdict : form.classes[winner]}: the rule that decides ${record}`;
  }
  if (!form.positive.length) return `${form.classes[winner]}: its probability is ${percent(probabilities[winner])}`;
  const risk = sum(form.positive.map((label) => probabilities[label]));
  if (form.flaggedFrom === null) return `${verdict}: the risk is ${percent(risk)}`;
  let digits = 1; // a risk that falls just short must not read the same as the threshold
  while (!isFlagged && digits < 6 && percent(risk, digits) === percent(form.flaggedFrom, digits)) digits++;
  return `${verdict}: the risk is ${percent(risk, digits)}, and we flag from ${percent(form.flaggedFrom, digits)}`;
}

function noteFor(field, value) {
  if (Number.isNaN(value)) return field.ifEmpty;
  return (value < field.low || value > field.high) && !field.codes.includes(value) ? field.ifOutside : "";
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
    working.createCaption().textContent = form.rules[row.deciding].text;
  }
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
  let row;
  try {
    row = decided();
  } catch (error) {
    const field = form.fields.find(({ name }) => error.message.startsWith(`${name}: `));
    if (field) field.note.textContent = `${error.message.slice(field.name.length + 2)}.`;
    answer.textContent = `No answer. ${error.message}.`;
    return;
  }
  for (const field of form.fields) field.note.textContent = noteFor(field, row.value(field.column));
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
