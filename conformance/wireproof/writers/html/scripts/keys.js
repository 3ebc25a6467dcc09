// The keyboard shortcuts of the list.

const KEYS = new Map([
  ["/", () => search.focus()],
  ["j", () => list.moveFocus(1)],
  ["k", () => list.moveFocus(-1)],
  ["Escape", showAll],
]);
const KEYS_WHILE_TYPING = new Map([
  ["Enter", () => list.moveFocus(1)],
  ["ArrowDown", () => list.moveFocus(1)],
  ["Escape", showAll],
]);

document.addEventListener("keydown", (event) => {
  const action = (event.target === search ? KEYS_WHILE_TYPING : KEYS).get(event.key);
  const isTaken = event.ctrlKey || event.metaKey || event.altKey || event.isComposing;
  if (!action || isTaken || event.target === byId("suite")) return;
  event.preventDefault();
  action();
});
