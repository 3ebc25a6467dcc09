// Makes elements. A string only ever becomes a text node, so a target's text cannot be markup.

const byId = (id) => document.getElementById(id);

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

function link(address, ...children) {
  const anchor = element("a", "", ...children);
  anchor.href = address;
  return anchor;
}

const pill = (status) => element("span", `pill ${status}`, status);

const well = (...children) => element("pre", "well", ...children);

const withCommas = (number) => number.toLocaleString("en");

// A list of labelled values, without those that are empty.
function facts(rows) {
  const shown = Object.entries(rows).filter(([, content]) => content);
  const items = shown.flatMap(([name, content]) => [element("dt", "", name), element("dd", "", content)]);
  return items.length ? element("dl", "facts", ...items) : null;
}

function withCopyButton(content) {
  const text = element("code", "", content);
  const button = element("button", "", "Copy");
  button.addEventListener("click", async () => {
    // The selection is what is left to copy by hand where the clipboard is closed to the page.
    getSelection().selectAllChildren(text);
    await navigator.clipboard?.writeText(content).then(
      () => (button.textContent = "Copied"),
      () => {},
    );
  });
  return element("div", "actions", text, button);
}
