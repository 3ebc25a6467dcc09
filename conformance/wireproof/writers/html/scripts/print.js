// Paper has no "Show more" and nothing to click, so the page unfolds itself while it is printed.

// About a hundred sheets. The list ends with a line that counts the rest.
const ROWS_PRINTED = 5000;

let unfolded = [];

addEventListener("beforeprint", () => {
  list.showForPrint(ROWS_PRINTED);
  unfolded = [...unfolded, ...document.querySelectorAll("details:not([open], .result)")];
  for (const details of unfolded) details.open = true;
});

addEventListener("afterprint", () => {
  for (const details of unfolded.splice(0)) details.open = false;
  draw();
});
