// A button with data-pick="KIND" shows the elements whose data-KIND lists its value, and hides the others.
function pick(button) {
  const kind = button.dataset.pick;
  for (const other of document.querySelectorAll(`[data-pick="${kind}"]`)) {
    other.setAttribute("aria-pressed", other === button);
  }
  for (const view of document.querySelectorAll(`[data-${kind}]`)) {
    view.hidden = !view.dataset[kind].split(" ").includes(button.value);
  }
}

for (const button of document.querySelectorAll("[data-pick]")) {
  (button.closest("tr") ?? button).addEventListener("click", () => pick(button));
}
for (const kind of ["schedule", "region"]) {
  document.querySelector(`[data-pick="${kind}"]`)?.click();
}
