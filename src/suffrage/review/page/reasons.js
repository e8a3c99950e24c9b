// Picks and words a row's reasons as model/short_reasons.py and model/phrases.py do. All conditions come worded.
const N_REASONS = 3, SHORT = 4, PRECISE = 6, GRAIN = 1e9, UNSEEN = -1;
const inGrains = (points) => Math.floor(points * GRAIN + 0.5);
const inTenths = (grains) => Math.floor((grains + GRAIN / 20) / (GRAIN / 10));
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

function numberText(value, digits) {
  if (!value || !Number.isFinite(value)) return String(value).replace("Infinity", "inf");
  const exponent = Math.floor(Math.log10(Math.abs(value)) + 1e-9);
  const shift = exponent >= -4 && exponent <= 14 ? 0 : exponent;
  const scale = 10 ** Math.max(0, digits - 1 - exponent + shift);
  const rounded = Math.floor((Math.abs(value) / 10 ** shift) * scale + 0.5) / scale;
  return `${value < 0 ? "-" : ""}${rounded}${shift ? `e${shift}` : ""}`;
}

function cellText(row, column, digits) {
  const value = row.value(column), field = form.fields.find((one) => one.column === column);
  if (Number.isNaN(value)) return "missing";
  if (!field || field.kind === "numeric") return numberText(value, digits);
  if (field.kind === "nominal") return value === UNSEEN ? "(unseen)" : field.categories[value][1];
  if (field.kind === "time" && (field.isDuration || value < 0 || value >= 86400)) return field.input.value.trim();
  const moment = new Date(value * 1000).toISOString();
  if (field.kind === "time") return moment.slice(11, 23).replace(/\.?0{0,3}$/, (end) => (value % 1 || end[0] === "." ? "" : end));
  return moment.slice(0, 19).replace("T", " ").replace(" 00:00:00", "");
}

const valuesText = (row, columns, digits = SHORT) =>
  columns.map((column) => `${form.names[column]} is ${cellText(row, column, digits)}`).join(" and ");

// A rule's points by class. A fuzzy rule counts as holding `less` than it does.
function pointsOf(row, at, less = 0) {
  const { points, tested } = form.rules[at];
  if (form.signedFor === null) return points.map((own) => own * ((row.steps[`rule_${at + 1}`] ?? 1) - less));
  return tested.length ? points.map((_, label) => (label === form.signedFor ? row.steps[`line_${at + 1}`] : 0)) : points;
}

const totalPoints = (row) => form.classes.map((_, label) => sum(form.rules.map((rule, at) => (rule.decides ? 0 : pointsOf(row, at)[label]))));

function sharpReasons(row) {
  const applies = ({ rule, failed }) => rule === row.deciding && (failed === null || !row.steps[`holds_${failed}`]);
  const reasons = form.sharp.flatMap(([column, occasions]) => {
    const occasion = occasions.find(applies);
    return occasion ? [valuesText(row, [column], PRECISE) + (Number.isNaN(row.value(column)) ? "" : occasion.note)] : [];
  });
  return reasons.length ? reasons : [form.noRule];
}

function reasonsByPoints(row) {
  const scores = totalPoints(row).map((points, label) => (label === row.winner ? -Infinity : inGrains(points)));
  const rival = scores.indexOf(Math.max(...scores));
  const sign = form.signedFor === null || form.signedFor === row.winner ? "+" : "-";
  const lead = (at) => {
    const points = pointsOf(row, at, form.rules[at].usual);
    return points[row.winner] - points[rival];
  };
  const reasons = form.summed
    .map((rules) => ({ tested: form.rules[rules[0]].tested, grains: inGrains(sum(rules.map(lead))) }))
    .filter(({ grains }) => inTenths(grains) > 0)
    .sort((one, other) => other.grains - one.grains)
    .map(({ tested, grains }) => `${valuesText(row, tested)} (${sign}${(inTenths(grains) / 10).toFixed(1)})`);
  return reasons.length ? reasons : [form.tooFew[rival]];
}

const reasonsFor = (row) => (row.deciding === null ? reasonsByPoints(row) : sharpReasons(row)).slice(0, N_REASONS);
