// Typesetting with the MathJax that Bokeh ships. It draws its own glyphs, so it fetches no fonts.

const typeset = new Map();
let engine = null;

// The bundle is large, so it is fetched after the stage has begun to play.
let locateMathJax;
const mathJaxAddress = new Promise((resolve) => (locateMathJax = resolve));
export const loadMathJaxFrom = (address) => locateMathJax(address);

function mathJax() {
  engine ??= mathJaxAddress.then((address) => new Promise((resolve, reject) => {
    const script = Object.assign(document.createElement("script"), { src: address, onerror: reject });
    // A notebook has a MathJax of its own under the same global name.
    const theirs = window.MathJax;
    window.MathJax = undefined;
    script.onload = () => {
      resolve(Bokeh.require("models/text/mathjax/index"));
      if (theirs) window.MathJax = theirs;
    };
    document.head.append(script);
  }));
  return engine;
}

export async function setTex(node, tex) {
  if (node.dataset.tex === tex) return;
  node.dataset.tex = tex;
  if (!typeset.has(tex)) {
    node.classList.add("pending");
    const { tex2svg } = await mathJax();
    if (typeset.size > 500) typeset.clear();
    typeset.set(tex, tex2svg(tex, { display: false }).children[0]);
    if (node.dataset.tex !== tex) return;
  }
  node.classList.remove("pending");
  node.setAttribute("role", "math");
  node.setAttribute("aria-label", tex);
  node.replaceChildren(typeset.get(tex).cloneNode(true));
}

// `html` comes from the server's Markdown renderer, which escapes all raw HTML.
export function setProse(node, html) {
  if (node.shownHtml === html) return;
  node.innerHTML = node.shownHtml = html;
  for (const math of node.querySelectorAll(".math")) {
    const tex = math.textContent;
    math.replaceChildren();
    setTex(math, math.classList.contains("block") ? `\\displaystyle ${tex}` : tex);
  }
}
