// Keys, ticking a whole list, and keeping one's place. Every page works without this.
// It runs before the page shows, so that no key or tap comes too early for it.
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const ticked = () => all("[name=entry]:checked");
const currentRow = () => document.activeElement.closest(".row");
const goTo = (index, options, rows = all(".row")) =>
  rows[Math.max(0, Math.min(index, rows.length - 1))]?.querySelector(".title").focus(options);
const countTicks = () => all("#ticked").forEach(count => count.textContent = `${ticked().length} ticked`);
const whenWhole = act => document.readyState === "loading" ? addEventListener("DOMContentLoaded", act) : act();
const on = (type, answer) => document.addEventListener(type, event => whenWhole(() => answer(event)));

on("keydown", event => {
  if (event.ctrlKey || event.metaKey || event.altKey || document.activeElement.matches("input:not([type=checkbox])")) return;
  const step = { j: 1, k: -1 }[event.key];
  if (step && all(".row").length) return goTo(all(".row").indexOf(currentRow()) + step);
  const having = within => within ? all("[data-key]", within).find(control => control.dataset.key === event.key) : null;
  const alone = all("[data-key]").find(control => control.dataset.key === event.key && !control.closest(".lists"));
  const control = having(ticked().length && document.querySelector(".many")) ?? having(currentRow()) ?? alone;
  if (!control || event.repeat) return;
  event.preventDefault();
  if (control.type === "search") control.focus();
  else control.click();
});

on("change", ({ target }) => {
  if (target.matches(".tick-all")) all("[name=entry]", target.closest(".list")).forEach(box => box.checked = target.checked);
  countTicks();
});

// A list's place is kept on leaving it for a form or a message, and is used up on coming back.
const address = () => `${location.pathname}?${new URLSearchParams(location.search)}`;
const tickOf = box => `${box.name}=${box.value}`;
const keepPlace = (control, spent = []) => sessionStorage.setItem(address(), JSON.stringify({
  top: scrollY - document.querySelector("main").offsetTop,
  row: all(".row").indexOf(control?.closest(".row") ?? currentRow()),
  changed: all("[type=checkbox][name]").filter(box => box.checked !== box.defaultChecked && !spent.includes(box)).map(tickOf),
}));
document.addEventListener("click", ({ target }) => target.closest("a[href*='/messages/']") && keepPlace(target));

document.addEventListener("submit", event => {
  if (event.target.method !== "post") return;
  if (document.body.ariaBusy) return event.preventDefault();  // a second tap would answer for the next message
  document.body.ariaBusy = "true";
  if (event.target.querySelector(".clear")) return;  // that list goes with its form
  const about = event.submitter?.closest(".row") ?? event.target;
  keepPlace(event.submitter, all("[type=checkbox]", about));
});
addEventListener("pageshow", ({ persisted }) => persisted && (document.body.ariaBusy = null));

whenWhole(() => {
  const notice = document.querySelector(".notice");
  if (!notice) return;
  const dismiss = notice.querySelector(".dismiss");
  history.replaceState(null, "", dismiss.href);  // or a reload would say it again
  dismiss.onclick = event => { event.preventDefault(); notice.remove(); };
  // A screen reader speaks a status when it changes, and not when it arrives with the page.
  setTimeout(() => notice.querySelector("p").replaceWith(notice.querySelector("p").cloneNode(true)), 300);
});

whenWhole(() => {
  const place = JSON.parse(sessionStorage.getItem(address()));
  sessionStorage.removeItem(address());
  if (!place) return;
  all("[type=checkbox][name]").forEach(box => box.checked = box.defaultChecked !== place.changed.includes(tickOf(box)));
  countTicks();
  if (place.top > 0) scrollTo(0, place.top + document.querySelector("main").offsetTop);
  if (place.row >= 0) goTo(place.row, { preventScroll: true });
});
