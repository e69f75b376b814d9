// Keys, ticking a whole list, and keeping one's place. Every page works without this.
// It runs before the page shows, so that no key or tap comes too early for it.
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const ticked = () => all("[name=entry]:checked");
const currentRow = () => document.activeElement.closest(".row");
const goTo = (index, options, rows = all(".row")) =>
  rows[Math.max(0, Math.min(index, rows.length - 1))]?.querySelector(".title").focus(options);
const whenWhole = act => document.readyState === "loading" ? addEventListener("DOMContentLoaded", act) : act();
const on = (type, answer) => document.addEventListener(type, event => whenWhole(() => answer(event)));

on("keydown", event => {
  if (event.ctrlKey || event.metaKey || event.altKey || document.activeElement.matches("input:not([type=checkbox])")) return;
  if (event.key === "j" || event.key === "k") return goTo(all(".row").indexOf(currentRow()) + (event.key === "j" ? 1 : -1));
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
  if (target.closest(".lists")) document.getElementById("ticked").textContent = `${ticked().length} ticked`;
});

document.addEventListener("submit", event => {
  if (event.target.method !== "post") return;
  if (document.body.ariaBusy) return event.preventDefault();  // a second tap would answer for the next message
  document.body.ariaBusy = "true";
  const row = all(".row").indexOf(event.submitter?.closest(".row") ?? currentRow());
  sessionStorage.place = JSON.stringify({ path: location.pathname, top: scrollY, row });
});
addEventListener("pageshow", ({ persisted }) => persisted && (document.body.ariaBusy = null));

whenWhole(() => {
  const place = JSON.parse(sessionStorage.place ?? "{}");
  sessionStorage.removeItem("place");
  if (place.path !== location.pathname) return;
  scrollTo(0, place.top);
  if (place.row >= 0) goTo(place.row, { preventScroll: true });
});

whenWhole(() => {
  const notice = document.querySelector(".notice");
  if (!notice) return;
  const dismiss = notice.querySelector(".dismiss");
  history.replaceState(null, "", dismiss.href);  // or a reload would say it again
  dismiss.onclick = event => { event.preventDefault(); notice.remove(); };
  // A screen reader speaks a status when it changes, and not when it arrives with the page.
  setTimeout(() => notice.querySelector("p").replaceWith(notice.querySelector("p").cloneNode(true)), 300);
});
