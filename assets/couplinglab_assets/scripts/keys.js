// Keyboard shortcuts. Clickers send Page Up, Page Down and arrows, and B or a full stop for "blank".

/** @import { Stage } from "couplinglab/stage.js" */

// The keys that belong to a focused control. A clicker's Page Up and Page Down never do.
const OWNED = {
  "input[type=text], input[type=number], select": /^(?!page)/,
  "input[type=range]": /^arrow/,
  "button, summary": /^ $/,
};

/** @type {(event: Event) => Element} */
const targetOf = (event) => /** @type {Element} */ (event.target);

/**
 * `actions` maps a key, in lower case and with "ctrl+" before it if that is held, to what it does.
 * @param {GlobalEventHandlers} target @param {HTMLElement} root @param {Record<string, () => void>} actions
 */
export function listenToKeys(target, root, actions) {
  const cameByPointer = keepKeysWithThePage(root);
  target.addEventListener("keydown", (event) => {
    const focused = /** @type {Element} */ (event.composedPath()[0]);
    const key = event.key?.toLowerCase();
    const action = actions[(event.ctrlKey || event.metaKey ? "ctrl+" : "") + key];
    if (!action || event.altKey) return;
    const isOwned = Object.entries(OWNED).some(([selector, keys]) => focused.matches?.(selector) && keys.test(key));
    if (isOwned && !(focused.matches("select") && root.matches(".presenting") && cameByPointer())) return;
    const dialog = /** @type {HTMLDialogElement} */ (root.querySelector("dialog[open]"));
    if (dialog && (!key.startsWith("page") || dialog.querySelector("form"))) return;
    dialog?.close();
    event.preventDefault();
    action();
  });
}

/**
 * A control that was used with the pointer does not keep the keys: Space must not press it again.
 * @param {HTMLElement} root
 */
function keepKeysWithThePage(root) {
  let byPointer = false;
  const takeBack = () => root.focus({ preventScroll: true });
  const presenting = () => root.classList.contains("presenting");
  root.addEventListener(
    "pointerdown",
    () => {
      byPointer = true;
    },
    true,
  );
  root.addEventListener(
    "keydown",
    ({ key }) => {
      byPointer &&= key !== "Tab";
    },
    true,
  );
  root.addEventListener(
    "click",
    (event) => event.detail && targetOf(event).closest("button:not(.handle), summary") && takeBack(),
    true,
  );
  // Away from the projector, the arrow keys go on to refine a slider or a handle.
  root.addEventListener(
    "pointerup",
    (event) => presenting() && targetOf(event).matches(".handle, [type=range]") && setTimeout(takeBack),
  );
  root.addEventListener("change", (event) => byPointer && targetOf(event).matches("select") && takeBack());
  root.addEventListener(
    "keyup",
    (event) =>
      byPointer && presenting() && event.key === "Enter" && targetOf(event).matches("[type=text]") && takeBack(),
  );
  return () => byPointer;
}

/**
 * The second click of a double click must not reach whatever has come under the pointer since the first.
 * @param {HTMLElement} root
 */
export function guardDoubleClicks(root) {
  /** @type {Element} */
  let first = null;
  root.addEventListener(
    "click",
    (event) => {
      const target = targetOf(event).closest("button, summary, dialog, .chart-area");
      if (event.detail <= 1) first = target;
      else if (target && target !== first) {
        event.preventDefault();
        event.stopImmediatePropagation();
      }
    },
    true,
  );
}

/** @param {Stage} stage */
export function playbackKeys(stage) {
  const toggle = () => stage.toggle();
  return { " ": toggle, b: toggle, ".": toggle, r: () => stage.reset() };
}
