// The question browser: search, filters, sorting, and a page of rows at a time.

const PAGE_SIZE = 50;
const form = document.getElementById("controls");
const list = document.getElementById("list");
const more = document.getElementById("more");

const FLAGS = [
  { name: "unstable", label: "unstable", holds: (_, answers) => answers.some((a) => a.flips || a.reworded) },
  { name: "unanswered", label: "unanswered", holds: (_, answers) => answers.some((a) => a.outcome) },
  { name: "wrong", label: "wrong", holds: (_, answers) => answers.some((a) => a.wrong) },
  { name: "disagree", label: data.disagree, holds: (question) => Boolean(question.disagree) },
];

const confidences = (answers) => answers.filter((a) => a.probs).map((a) => a.probs[a.choice]);
const masses = (answers) => answers.flatMap((answer) => answer.mass ?? []);

// Each gives a number to sort by, smallest first. Infinity, as from an empty list, goes last.
const SORTS = {
  file: (question) => question.position,
  unsure: (_, answers) => Math.min(...confidences(answers)),
  sure: (_, answers) => -Math.max(...confidences(answers)),
  mass: (_, answers) => Math.min(...masses(answers)),
  axis: (_, answers, axis) => -Math.max(...answers.map((a) => Math.abs(a.added?.[axis] ?? 0))),
};

let matches = [];

function searchText(question) {
  question.search ??= [
    [question.id, question.subject, question.tags, question.context, question.text],
    question.options,
    question.answers.flatMap((answer) => [answer.explanation, answer.note]),
  ]
    .flat()
    .join("\n")
    .toLowerCase();
  return question.search;
}

// The rows that the search and the menus allow, each with the answers of the runs in view.
function candidates() {
  const { search, subject, run } = Object.fromEntries(new FormData(form));
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  return data.questions
    .filter((question) => !subject || question.subject === subject)
    .filter((question) => words.every((word) => searchText(question).includes(word)))
    .map((question) => {
      const answers = question.answers.filter((answer) => !run || answer.run === Number(run));
      return { question, answers, flags: FLAGS.filter((flag) => flag.holds(question, answers)) };
    })
    .filter(({ answers }) => answers.length > 0);
}

function refresh() {
  const wanted = FLAGS.filter((flag) => form.elements[flag.name]?.checked);
  matches = candidates().filter(({ flags }) => wanted.every((flag) => flags.includes(flag)));
  for (const flag of FLAGS) {
    const count = document.getElementById(`count-${flag.name}`);
    if (count) count.textContent = matches.filter(({ flags }) => flags.includes(flag)).length;
  }

  const sort = form.elements.sort.selectedOptions[0];
  for (const row of matches) row.rank = SORTS[sort.value](row.question, row.answers, sort.dataset.axis);
  matches.sort((a, b) => (a.rank === b.rank ? 0 : a.rank - b.rank));

  const [found, all] = [matches, data.questions].map((each) => each.length.toLocaleString("en"));
  document.getElementById("status").textContent = `${found} of ${all} questions`;
  document.getElementById("nothing").hidden = matches.length > 0;
  list.replaceChildren();
  showPage();
}

function showPage() {
  const start = list.childElementCount;
  const rows = matches
    .slice(start, start + PAGE_SIZE)
    .map(({ question, answers, flags }) => questionRow(question, answers, flags));
  list.append(...rows);
  more.hidden = list.childElementCount === matches.length;
  return rows;
}

data.questions.forEach((question, position) => (question.position = position));
form.addEventListener("input", refresh);
form.addEventListener("submit", (event) => event.preventDefault());
more.addEventListener("click", () => showPage()[0].querySelector("summary").focus());
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === form.elements.search) return;
  event.preventDefault();
  form.elements.search.focus();
});
refresh();
