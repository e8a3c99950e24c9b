// Shows what the exported `model` makes of the typed row. Users' text goes in by textContent only.
const inputs = [...document.querySelectorAll("#row input")];
const answer = document.getElementById("answer");
const working = document.getElementById("working");
const percent = (share) => `${(100 * share).toFixed(1)}%`;
const signed = (points) => `${points > 0 ? "+" : ""}${points.toFixed(2)}`;

function typed(input, name) {
  if (input.validity.badInput) throw new RangeError(`${name} must be a number`);
  if (input.value === "") return null;
  return input.type === "number" ? input.valueAsNumber : input.value;
}

function addRow(texts, tag = "td") {
  const row = working.insertRow();
  for (const text of texts) row.appendChild(document.createElement(tag)).textContent = text;
  return row;
}

function showLines(steps) {
  let total = 0;
  addRow(["Line", `Points for ${form.classes[form.signedFor]}`], "th");
  for (const line of form.adding) {
    const isStart = line === form.adding.at(-1);
    const points = isStart ? line.points[form.signedFor] : steps[`line_${line.number}`];
    total += points;
    addRow([isStart ? "Starting points" : (line.name ?? `Line ${line.number}`), signed(points)]).cells[0].className = "name";
  }
  addRow(["Total points", signed(total)]).className = "own";
}

function showPoints(steps) {
  const totals = form.classes.map(() => 0);
  addRow(["Rule", "Holds", ...form.classes], "th");
  form.adding.forEach(({ number, points }, at) => {
    const isBase = at === form.adding.length - 1;
    const strength = steps[`rule_${number}`] ?? 1;
    if (!strength || !points.some(Boolean)) return;
    points.forEach((own, label) => (totals[label] += own * strength));
    const cells = points.map((own) => (own ? signed(own * strength) : ""));
    addRow([isBase ? "Always" : `Rule ${number}`, percent(strength), ...cells]);
  });
  addRow(["Total points", "", ...totals.map(signed)]).className = "own";
}

function update() {
  working.replaceChildren();
  try {
    const row = Object.fromEntries(form.names.map((name, at) => [name, typed(inputs[at], name)]));
    const { prediction, probabilities, steps } = model.decide(row);
    answer.textContent = `Prediction: ${form.classes[model.CLASSES.indexOf(prediction)]}`;
    const fired = form.adding.length ? steps.deciding_rule : steps.rule;
    if (form.adding.length && !(fired <= form.nDeciding)) {
      if (form.signedFor === null) {
        showPoints(steps);
        addRow(["Probability", "", ...probabilities.map(percent)]);
      } else {
        showLines(steps);
        form.classes.forEach((name, at) => addRow([`Probability of ${name}`, percent(probabilities[at])]).cells[0].className = "name");
      }
    } else {
      const rule = document.querySelectorAll(".rules > li")[form.order[fired - 1]];
      const words = [...rule.querySelectorAll("p:not(.note)")].map((part) => part.textContent);
      working.createCaption().textContent = `Rule ${form.order[fired - 1] + 1} decides. ${words.join(" ")}`;
      addRow(["Class", "Probability"], "th");
      form.classes.forEach((name, at) => addRow([name, percent(probabilities[at])]));
    }
  } catch (error) {
    answer.textContent = `No prediction. ${error.message}.`;
  }
}

document.getElementById("row").addEventListener("input", update);
document.getElementById("row").addEventListener("submit", (event) => event.preventDefault());
answer.textContent = "Type a row to see its prediction. An empty field is a missing value.";
