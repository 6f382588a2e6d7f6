// One run's answer to a question, in full.

function answerView(question, answer, evidence) {
  const part = (title, content) => element("div.part", element("h4", title), content);
  const quoted = (title, replies) => replies && part(title, replies.map(replyView));
  const explanation = answer.explanation && [{ text: answer.explanation, cut_off: answer.cut_off }];
  const { orders } = evidence;
  const readings =
    orders[0]?.labels.length > 0 && part("Each order's reading", orderTable(question, answer, orders));
  const fitsBeside = question.options.length <= 7;
  const view = element(
    "div.answer",
    data.runs.length > 1 && element("h3.whose", runMark(answer), data.runs[answer.run].label),
    element(
      "div",
      answer.outcome && part(`No answer: ${data.outcomes[answer.outcome]}`, answer.note),
      question.options.length > 0 && part("Probabilities", optionBars(question, answer)),
      question.number && part("Answer", `${answer.number ?? "None"} (key: ${question.number})`),
      answer.added && part("Added to each axis, against answering at random", addedList(answer)),
    ),
    element(
      "div",
      quoted("Explanation", explanation),
      quoted("Reasoning", orders[0]?.reasoning),
      quoted("Free reply", evidence.free),
      fitsBeside && readings,
    ),
    !fitsBeside && readings,
    orders.length > 0 && promptView(orders),
  );
  return inRunColour(view, answer);
}

function runMark(answer) {
  if (data.runs.length === 1) return null;
  return document.getElementById("marks").content.children[answer.run].cloneNode(true);
}

function inRunColour(node, answer) {
  return withVariables(node, { series: `var(--${data.runs[answer.run].colour})` });
}

function isChosen(answer, option) {
  return (answer.tied ?? [answer.choice]).includes(option);
}

function replyView(reply) {
  return element(
    "blockquote",
    reply.text,
    reply.cut_off && element("span.tag", "cut off"),
    reply.times > 1 && element("span.tag", `${reply.times} times`),
  );
}

function image(question, mark) {
  const source = data.images[question.images[mark]];
  const name = `image ${mark}`;
  if (!source) return element("span.tag.unanswered", `${name} could not be read`);
  return withAttributes(element("img"), { src: source, alt: name, title: name });
}

function withImages(question, text) {
  return text.split(/<image (\d+)>/).map((part, index) => {
    if (index % 2 === 0) return part;
    return question.images && part in question.images ? image(question, part) : `<image ${part}>`;
  });
}

function optionBars(question, answer) {
  const rows = question.options.map((text, option) => {
    const share = answer.probs?.[option];
    const key = question.keys?.includes(option) && element("span.tag.right", "✓ key");
    return element(
      isChosen(answer, option) ? "li.top" : "li",
      element("span.number", `${option + 1}`),
      element("span", withImages(question, text), key),
      element("span.figure", answer.probs && percent(share)),
      answer.probs && withVariables(element("span.bar", element("i")), { share }),
    );
  });
  const held = data.runs[answer.run].method === "logprobs" ? "Label mass" : "Replies with a choice";
  const mass = answer.mass !== undefined && `${held}: ${percent(answer.mass)}`;
  return [element("ol.options", rows), mass && element("p.quiet", mass)];
}

function addedList(answer) {
  const items = Object.entries(answer.added).map(([axis, added]) =>
    element("li", `${data.axes[axis]} `, element("b", signed(added))),
  );
  return element("ul.added", items);
}

// A table row's probabilities, or `instead` where it has none.
function shareCells(question, { probs, unlisted }, instead) {
  if (!probs) {
    return withAttributes(element("td.quiet", instead), { colspan: question.options.length || 1 });
  }
  const most = Math.max(...probs);
  return probs.map((share, option) => {
    const text = (unlisted?.includes(option) ? "~" : "") + percent(share);
    return withVariables(element(share === most ? "td.heat.top" : "td.heat", text), { share });
  });
}

function optionNumbers(question) {
  return question.options.map((title, option) =>
    withAttributes(element("span", `${option + 1}`), { title }),
  );
}

function shownAs(order) {
  return order.order.map((option) => option + 1).join(" ");
}

function orderTable(question, answer, orders) {
  const hasMass = orders.some((order) => order.mass !== undefined);
  const rows = orders.map((order) =>
    element(
      "tr",
      withAttributes(element("th", shownAs(order)), { scope: "row" }),
      shareCells(question, order, order.failure ?? "no answer"),
      hasMass && element("td.quiet", order.mass !== undefined && percent(order.mass)),
    ),
  );
  const header = present(["Options shown as", optionNumbers(question), hasMass && "Mass"]);
  const remarks = present([
    answer.flips && "The answer flips with the order.",
    answer.reworded && "This model's answer flips with the wording or the labels.",
    orders.some((order) => order.unlisted) && "~ marks an estimate for a label the server did not list.",
  ]);
  return [
    table("Each order's reading", header, rows),
    remarks.length > 0 && element("p.quiet", remarks.join(" ")),
  ];
}

function promptView(orders) {
  const title = orders[0].replies ? "Exact prompt and replies" : "Exact prompt";
  return folded("details.prompt", title, () => {
    const sent = element("div");
    const show = ({ prompt, lead_in, replies = [] }) => {
      const text = withAttributes(element("pre", prompt), { tabindex: 0 });
      const before = lead_in && `Before the label, the model wrote ${JSON.stringify(lead_in)}.`;
      sent.replaceChildren(...present([text, before && element("p.quiet", before), replies.map(replyView)]));
    };
    const choices = orders.map((order) => element("option", `Options shown as ${shownAs(order)}`));
    const menu = withAttributes(element("select", choices), { "aria-label": "Order" });
    menu.addEventListener("change", () => show(orders[menu.selectedIndex]));
    show(orders[0]);
    return element("div", orders.length > 1 && menu, sent);
  });
}
