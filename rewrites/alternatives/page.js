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

// Pointing at an e-class, or giving it the focus, fades all but its edges and the classes at their ends.
function trace(box, active) {
  const svg = box.ownerSVGElement, own = box.dataset.eclass, near = new Set([own]);
  for (const link of svg.querySelectorAll(".link")) {
    const ends = [link.dataset.part, link.dataset.whole];
    link.classList.toggle("faded", active && !ends.includes(own));
    if (ends.includes(own)) ends.forEach(end => near.add(end));
  }
  for (const other of svg.querySelectorAll(".eclass")) {
    other.classList.toggle("faded", active && !near.has(other.dataset.eclass));
  }
}

for (const box of document.querySelectorAll(".eclass")) {
  for (const event of ["pointerenter", "focus"]) box.addEventListener(event, () => trace(box, true));
  for (const event of ["pointerleave", "blur"]) box.addEventListener(event, () => trace(box, false));
}
for (const kind of ["schedule", "region"]) {
  document.querySelector(`[data-pick="${kind}"]`)?.click();
}
