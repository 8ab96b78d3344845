// Pages work without this file, and ask for its behaviours with attributes:
//   data-key="a"         pressing that key clicks the element, or puts the cursor in it
//   data-confirm="..."   a button asks this first
//   data-submit          a menu submits its form when it changes
//   data-select="NAME"   a checkbox ticks all the checkboxes with that name
//   data-needs="NAME"    a button is off while none of them is ticked
//   data-refresh         an element with an id is fetched again every two seconds, for as long as it has the attribute
// Ctrl+Enter submits the form of a text area, and Escape leaves a field.

const all = (selector) => [...document.querySelectorAll(selector)];
const boxes = (name) => all(`input[type=checkbox][name="${name}"]`);
const isField = (element) => element.matches("textarea, select, input:not([type=checkbox], [type=radio])");

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (key === "Enter" && (event.ctrlKey || event.metaKey) && target.matches("textarea")) {
    target.form.requestSubmit(target.form.querySelector("button.primary"));
  } else if (key === "Escape") {
    target.blur();
  } else if (!isField(target) && !(event.ctrlKey || event.metaKey || event.altKey || event.repeat)) {
    const element = all("[data-key]").find((each) => each.dataset.key === key);
    if (!element) return;
    event.preventDefault();
    if (isField(element)) {
      element.closest("details")?.setAttribute("open", "");
      element.focus();
      element.select?.();
    } else {
      element.click();
      if (element.matches("details[open] > summary")) element.parentNode.querySelector("textarea")?.focus();
    }
  }
});

function enableButtons() {
  for (const button of all("[data-needs]")) button.disabled = !boxes(button.dataset.needs).some((box) => box.checked);
}

document.addEventListener("change", ({ target }) => {
  if ("submit" in target.dataset) target.form.requestSubmit();
  if (target.dataset.select) for (const box of boxes(target.dataset.select)) box.checked = target.checked;
  enableButtons();
});

document.addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  const question = submitter?.dataset.confirm;
  if (form.ariaBusy || (question && !confirm(question))) return event.preventDefault();
  form.ariaBusy = "true";
  submitter?.classList.add("busy");
});

// The back button may restore a page as it was left.
window.addEventListener("pageshow", () => {
  for (const form of document.forms) form.ariaBusy = null;
  for (const button of all(".busy")) button.classList.remove("busy");
  enableButtons();
});

async function refresh() {
  const live = all("[data-refresh]").filter((element) => !element.querySelector("[aria-busy], :focus-visible"));
  if (live.length && !document.hidden) {
    const response = await fetch(location.href).catch(() => null);
    const page = new DOMParser().parseFromString((await response?.text()) ?? "", "text/html");
    for (const element of live) element.replaceWith(page.getElementById(element.id) ?? element);
  }
  setTimeout(refresh, 2000);
}

// A refused form is answered at its action's address, which cannot be reloaded.
const back = document.querySelector("input[name=back]");
if (back && document.querySelector("[role=alert]")) history.replaceState(null, "", back.value);
for (const link of all(".tabs [aria-current]")) link.parentNode.scrollLeft = link.offsetLeft - 48;
setTimeout(refresh, 2000);
