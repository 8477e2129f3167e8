// Keyboard shortcuts. Clickers send Page Up, Page Down and arrows, and B or a full stop for "blank".

// The keys that belong to a focused control. A clicker's Page Up and Page Down never do.
const OWNED = { "input[type=text], input[type=number], select": /^(?!page)/, "input[type=range]": /^arrow/, "button, summary": /^ $/ };

// `actions` maps a key, in lower case and with "ctrl+" before it if that is held, to what it does.
export function listenToKeys(target, root, actions) {
  const cameByPointer = keepKeysWithThePage(root);
  target.addEventListener("keydown", (event) => {
    const [focused] = event.composedPath();
    const key = event.key?.toLowerCase();
    const action = actions[(event.ctrlKey || event.metaKey ? "ctrl+" : "") + key];
    if (!action || event.altKey) return;
    const isOwned = Object.entries(OWNED).some(([selector, keys]) => focused.matches?.(selector) && keys.test(key));
    if (isOwned && !(focused.matches("select") && root.matches(".presenting") && cameByPointer())) return;
    const dialog = root.querySelector("dialog[open]");
    if (dialog && (!key.startsWith("page") || dialog.querySelector("form"))) return;
    dialog?.close();
    event.preventDefault();
    action();
  });
}

// A control that was used with the pointer does not keep the keys: Space must not press it again.
function keepKeysWithThePage(root) {
  let byPointer = false;
  const takeBack = () => root.focus({ preventScroll: true });
  const presenting = () => root.classList.contains("presenting");
  root.addEventListener("pointerdown", () => (byPointer = true), true);
  root.addEventListener("keydown", ({ key }) => (byPointer &&= key !== "Tab"), true);
  root.addEventListener("click", ({ target, detail }) => detail && target.closest("button:not(.handle), summary") && takeBack(), true);
  // Away from the projector, the arrow keys go on to refine a slider or a handle.
  root.addEventListener("pointerup", ({ target }) => presenting() && target.matches(".handle, [type=range]") && setTimeout(takeBack));
  root.addEventListener("change", ({ target }) => byPointer && target.matches("select") && takeBack());
  root.addEventListener("keyup", ({ target, key }) => byPointer && presenting() && key === "Enter" && target.matches("[type=text]") && takeBack());
  return () => byPointer;
}

// The second click of a double click must not reach whatever has come under the pointer since the first.
export function guardDoubleClicks(root) {
  let first = null;
  root.addEventListener("click", (event) => {
    const target = event.target.closest("button, summary, dialog, .chart-area");
    if (event.detail <= 1) first = target;
    else if (target && target !== first) {
      event.preventDefault();
      event.stopImmediatePropagation();
    }
  }, true);
}

export function playbackKeys(stage) {
  const toggle = () => stage.toggle();
  return { " ": toggle, b: toggle, ".": toggle, r: () => stage.reset() };
}
