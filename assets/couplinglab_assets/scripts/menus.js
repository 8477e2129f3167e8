// The dialogs behind the header's buttons.

import { button, el, openDialog } from "./dom.js";
import { bytesOf } from "./wire.js";

export function saveFile({ name, data }) {
  const address = URL.createObjectURL(new Blob([bytesOf(data)]));
  el("a", { href: address, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(address), 60000);
}

function choices(host, title, entries, ...more) {
  const item = ([label, note, act]) => el("button.choice", {
    type: "button",
    onclick: () => {
      dialog.close();
      act();
    },
  }, el("b", {}, label), el("span.note", {}, note));
  const dialog = openDialog(host, title, el(".choices", {}, entries.map(item)), ...more);
  return dialog;
}

export function chartMenu(host, server, chart) {
  const notes = { png: "for slides", svg: "to edit", pdf: "for a paper", csv: "the numbers" };
  choices(host, "Save this plot", Object.entries(notes).map(([format, note]) =>
    [format.toUpperCase(), note, () => server.send("export", { format, chart })]));
}

export function fileMenu(host, server, link) {
  const exported = (format) => () => server.send("export", { format, chart: "decay" });
  const address = el("input", { type: "text", readonly: true, value: link, "aria-label": "Link to this experiment", onfocus: () => address.select() });
  choices(host, "Save and share", [
    ["Scenario", "a TOML file to open again", exported("toml")],
    ["Web page", "one HTML file that replays offline", exported("html")],
    ["GIF", "the stage, animated", exported("gif")],
    ["MP4", "the stage, as video", exported("mp4")],
    ["CSV", "the decay curves", exported("csv")],
    ["NPZ", "all arrays, for NumPy", exported("npz")],
    ["Lesson step", "add this state to your own course", exported("lesson")],
  ], el("label.stacked", {}, el("span.note", {}, "This link holds the whole experiment:"), address));
}

export function uploader(server, limit) {
  const input = el("input", { type: "file", accept: ".toml,text/plain", hidden: true, "aria-label": "Scenario file" });
  input.addEventListener("change", () => {
    const reader = new FileReader();
    reader.onload = () => server.send("upload", { data: reader.result.split(",")[1] ?? "" });
    // One byte over the limit is enough for the server to refuse it.
    reader.readAsDataURL(input.files[0].slice(0, limit + 1));
    input.value = "";
  });
  return input;
}

export function lessonMenu(host, server, courses) {
  choices(host, "Lessons", courses.map(({ name, title, summary }) =>
    [title, summary, () => server.send("open_lesson", { course: name, step: 0 })]));
}

export function galleryMenu(host, server, entries) {
  const dialog = choices(host, "Gallery", entries.map(({ title, summary, link }) =>
    [title, summary, () => server.send("open_link", { link })]));
  dialog.classList.add("gallery");
  dialog.querySelectorAll(".choice").forEach((choice, i) => choice.prepend(el("img", { src: entries[i].picture, alt: "" })));
}

export function roomMenu(host, { address, code }) {
  openDialog(host, "Follow along", el("img.code", { src: code, alt: `QR code of ${address}` }), el("p.address", {}, address));
}

export function helpMenu(host) {
  const keys = [
    ["Space or B", "play or pause"], ["S", "single step"], ["R", "back to the start"], ["N", "next pair"],
    ["Page Down, →", "next step of a lesson, or else a single step"], ["Page Up, ←", "previous step of a lesson, or else back to the start"],
    ["F", "present"], ["Ctrl+Z", "undo"], ["Tab, arrow keys", "reach and move any handle"],
  ];
  const dialog = openDialog(host, "What am I looking at?",
    el("p", {}, "X and Y are two copies of one random sampler, started in different places. Each alone moves exactly as that sampler does, but their noise is linked so that they tend to meet, and then stay together. That is a coupling."),
    el("p", {}, "Once they have met, the start is forgotten. So the average distance ρ = f(|X − Y|) over thousands of pairs shows how fast the sampler converges. If the function f bends enough in the right places, that average provably falls at a fixed rate. Drag f and watch the proof hold or fail."),
    el("table.keys", {}, keys.map(([key, meaning]) => el("tr", {}, el("th", {}, key), el("td", {}, meaning)))),
    button("Close", () => dialog.close(), ".primary"));
}
