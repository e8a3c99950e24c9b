// Reads a typed number as data/readers/numbers.py reads a cell, with that module's patterns and words for a gap.
// It refuses more: a unit that training did not have may be a factor, as in "25 k".
const WITH_UNIT = /^([+-]?)([$€£¥] ?)?([+-]?[\d.,' ]*\d)( ?[%$€£¥°][CF]?| [\p{L}_]\S{0,7})?$/u;
const FLAGS = new Map([["true", 1], ["false", 0]]);
const meansGap = (text) => form.gapWords.includes(text.toLowerCase());

function splitUnit(text) {
  const even = text.normalize("NFKC").replaceAll("\u2212", "-").replaceAll("\u2019", "'");
  const signFirst = even.replace(/^\((.*\d.*)\)$/, "-$1").replace(/^([\d.,]+)-$/, "-$1");
  const [, sign, before = "", number, after = ""] = WITH_UNIT.exec(signFirst) ?? [];
  return before || after ? [sign + number, (before + after).trim()] : [signFirst, ""];
}

const marksThatFit = (bare) => [".", ","].filter((mark) => new RegExp(`^(?:${form.numberPatterns[mark]})$`).test(bare));

// Whether some field can only be read with this mark, although training had the other there.
function isTypedAnew(mark) {
  const others = form.fields.filter(({ kind, decimal }) => kind === "numeric" && (decimal || ".") !== mark);
  return others.some(({ input }) => marksThatFit(splitUnit(input.value.trim())[0]).join("") === mark);
}

// Where both decimal marks would do, as in 1,250, training's mark holds.
function readNumber(text, { decimal, unit }) {
  if (FLAGS.has(text.toLowerCase())) return FLAGS.get(text.toLowerCase());
  const [bare, typedUnit] = splitUnit(text);
  const by = (mark) => Number(bare.replace(mark === "." ? /[ ',]/g : /[ '.]/g, "").replace(",", "."));
  const marks = marksThatFit(bare), isUnclear = marks.length > 1 && by(".") !== by(",");
  if (!marks.length) throw new RangeError(`${text} is not a number`);
  if (typedUnit && typedUnit !== unit) throw new RangeError(unit ? `Give the number in ${unit}` : `Give the number without ${typedUnit}`);
  if (isUnclear && !decimal && bare.includes(",")) throw new RangeError(`${text} may mean ${by(".")} or ${by(",")}, so type one of those`);
  if (isUnclear && isTypedAnew(decimal === "," ? "." : ",")) throw new RangeError(`${text} is unclear, since another field has the other decimal mark`);
  const value = by(marks.includes(decimal) ? decimal : marks[0]);
  if (!Number.isFinite(value)) throw new RangeError(`${text} is too large`);
  return value;
}

// Says how a number was read, unless it was typed plainly with the column's own decimal mark.
function readingNote(text, value, { decimal }) {
  const isPlain = (decimal === "," ? /^[-+]?\d*,?\d*$/ : /^[-+]?\d*\.?\d*$/).test(text);
  return isPlain ? "" : `Read as ${String(value).replace(".", decimal || ".")}.`;
}

// The exported model reads dates and times. It is asked about one field at a time, so that each has its own error.
function checkByModel(text, { name }) {
  try {
    model.decide(Object.fromEntries(form.fields.map((field) => [field.name, field.name === name ? text : null])));
  } catch (error) {
    throw new RangeError(error.message.slice(`${name}: `.length));
  }
}

// Gives the `cell` for the model, which is null for a gap, and a `note` on how it was read. Or else gives an `error`.
function readField(field) {
  const text = field.input.value.trim(), NO_CATEGORY = "\u0001"; // what the model is given for "any other"
  if (text === "") return { cell: null };
  if (field.kind === "nominal") return { cell: field.categories[text]?.[0] ?? NO_CATEGORY };
  if (meansGap(text)) return { cell: null, note: "Read as empty." };
  if (field.hasTwoParts && /:.*:/.test(text)) return { cell: null, error: "Type two parts, as in training's times." };
  try {
    if (field.kind !== "numeric") {
      checkByModel(text, field);
      return { cell: text };
    }
    const cell = readNumber(text, field);
    return { cell, note: readingNote(text, cell, field) };
  } catch (error) {
    return { cell: null, error: `${error.message}.` };
  }
}
