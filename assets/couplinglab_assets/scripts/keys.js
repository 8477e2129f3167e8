// Keyboard shortcuts. Clickers send Page Up, Page Down and arrows, and B or a full stop for "blank".

export function listenToKeys(target, page) {
  const { stage, lesson, server } = page;
  const forth = () => (lesson.lesson ? lesson.go(1) : stage.step());
  const back = () => (lesson.lesson ? lesson.go(-1) : stage.reset());
  const toggle = () => stage.toggle();
  const actions = {
    " ": toggle, b: toggle, ".": toggle, s: () => stage.step(), r: () => stage.reset(),
    n: () => server.send("next_pair"), f: () => page.present(),
    pagedown: forth, arrowright: forth, pageup: back, arrowleft: back,
  };
  target.addEventListener("keydown", (event) => {
    const [focused] = event.composedPath();
    const key = event.key.toLowerCase();
    if (event.altKey || page.root.querySelector("dialog")) return;
    // A clicker must work wherever the focus was left; other keys belong to the focused control.
    const owned = { "input[type=text], select": /^(?!page)/, "input[type=range]": /^arrow/, "button, summary": /^ $/ };
    if (Object.entries(owned).some(([selector, keys]) => focused.matches?.(selector) && keys.test(key))) return;
    const action = event.ctrlKey || event.metaKey ? key === "z" && (() => server.send("undo")) : actions[key];
    if (!action) return;
    event.preventDefault();
    action();
  });
}
