// Building elements. Strings only ever become text nodes, so no content is read as markup.

function element(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  node.append(...present(children));
  return node;
}

// Lets a caller write `condition && child`.
function present(children) {
  return children.flat(2).filter(Boolean);
}

function withAttributes(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

// Sets the style sheet's variables, such as --share.
function withVariables(node, variables) {
  for (const [name, value] of Object.entries(variables)) node.style.setProperty(`--${name}`, value);
  return node;
}

function table(caption, header, rows) {
  const head = header.map((cell) => withAttributes(element("th", cell), { scope: "col" }));
  const grid = element("table", element("thead", element("tr", head)), element("tbody", rows));
  withVariables(grid, { column: `${Math.min(11, 80 / header.length)}%` });
  const attributes = { role: "region", "aria-label": caption, tabindex: 0 };
  return withAttributes(element("div.scrolls", grid), attributes);
}

// Fills a <details> when it is first opened.
function folded(selector, summary, content) {
  const node = element(selector, element("summary", summary));
  node.addEventListener("toggle", async () => node.append(await content()), { once: true });
  return node;
}

function percent(share) {
  if (share > 0 && share < 0.005) return "<1%";
  if (share < 1 && share >= 0.995) return ">99%";
  return `${Math.round(100 * share)}%`;
}

function signed(value) {
  const digits = Math.abs(value).toLocaleString("en", { maximumSignificantDigits: 2, roundingPriority: "morePrecision", maximumFractionDigits: 2 });
  return value === 0 ? "0" : (value < 0 ? "-" : "+") + digits;
}
