// One question of the browser: its row, and what the row opens into.

const data = JSON.parse(document.getElementById("data").textContent);
const MOST_LINES = 4;
const blocks = new Map();

// Prompts and each order's readings are packed, a block of questions at a time.
async function evidenceOf(question) {
  const index = Math.floor(question.position / data.block_size);
  if (!blocks.has(index)) blocks.set(index, unpack(data.blocks[index]));
  const block = await blocks.get(index);
  const join = (lines) => lines.map((line) => block.lines[line]).join("\n");
  return block.questions[question.position % data.block_size].map((evidence) => ({
    ...evidence,
    orders: evidence.orders.map((order) => ({ ...order, prompt: join(order.prompt) })),
  }));
}

function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

function questionRow(question, answers, flags) {
  const tags = flags.map(({ name, label }) => element(`span.tag.${name}`, label));
  const about = [
    question.quiz && `${question.quiz} · `,
    element("span.id", question.id),
    question.subject && ` · ${question.subject}`,
  ];
  const summary = [
    element("span.asked", element("span.text", question.text), element("span.about", about, tags)),
    element("span.chosen", choiceLines(question, answers)),
  ];
  return folded("details.question", summary, () => questionBody(question, answers));
}

function choiceText(question, answer) {
  if (answer.outcome) return data.outcomes[answer.outcome];
  if (answer.tied) return `Tie: ${answer.tied.map((option) => question.options[option]).join(", ")}`;
  return answer.number ?? question.options[answer.choice];
}

function choiceLines(question, answers) {
  const line = (lead, text, figure) =>
    element("span.choice", lead, element("span.name", text), element("span.figure", figure));
  if (answers.length <= MOST_LINES) {
    return answers.map((answer) =>
      line(runMark(answer), choiceText(question, answer), [
        answer.probs && percent(answer.probs[answer.choice]),
        answer.probs && columns(answer),
      ]),
    );
  }
  const texts = (some) => largestGroups(some, (answer) => choiceText(question, answer));
  const models = largestGroups(answers, (answer) => data.runs[answer.run].model);
  if (models.length === 1 || models.length > MOST_LINES) {
    return texts(answers)
      .slice(0, MOST_LINES)
      .map(([text, alike]) => line(null, text, `${alike.length} of ${answers.length}`));
  }
  return models.map(([, own]) => {
    const [[text, alike]] = texts(own);
    return line(runMark(own[0]), text, `${alike.length} of ${own.length}`);
  });
}

// Pairs of a key and its items, with the most items first.
function largestGroups(items, keyOf) {
  const groups = new Map(items.map((item) => [keyOf(item), []]));
  for (const item of items) groups.get(keyOf(item)).push(item);
  return [...groups].sort((a, b) => b[1].length - a[1].length);
}

function columns(answer) {
  const bars = answer.probs.map((share, option) =>
    withVariables(element(isChosen(answer, option) ? "i.top" : "i"), { share }),
  );
  return inRunColour(element("span.columns", bars), answer);
}

async function questionBody(question, answers) {
  const evidence = await evidenceOf(question);
  const detail = element("div");
  const show = (answer) =>
    detail.replaceChildren(answerView(question, answer, evidence[question.answers.indexOf(answer)]));
  show(answers[0]);
  // The row already has the question's text, so the images of that text stand alone.
  const elsewhere = [question.context, ...question.options].join();
  const marks = Object.keys(question.images ?? {});
  const loose = marks.filter((mark) => !elsewhere.includes(`<image ${mark}>`));
  return element(
    "div.body",
    question.context && element("p.context", withImages(question, question.context)),
    loose.length > 0 && element("p.images", loose.map((mark) => image(question, mark))),
    answers.length > 1 && runTable(question, answers, show),
    detail,
  );
}

function runTable(question, answers, show) {
  const rows = answers.map((answer, index) => {
    const radio = withAttributes(element("input"), { type: "radio", name: question.position });
    radio.checked = index === 0;
    radio.addEventListener("change", () => show(answer));
    const name = element("label", radio, runMark(answer), data.runs[answer.run].label);
    const head = withAttributes(element("th", name), { scope: "row" });
    const cells = shareCells(question, answer, choiceText(question, answer));
    return inRunColour(element("tr", head, cells), answer);
  });
  // Long options would not fit the table's head, so there they go by number.
  const short = question.options.length <= 7 && question.options.every((text) => text.length <= 28);
  const heads = question.number ? ["Answer"] : short ? question.options : optionNumbers(question);
  return element("div.runs", table("Each run's answer", ["Run", ...heads], rows));
}
