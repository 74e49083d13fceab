// Starts the page, and wires what its two views share.
import { showCalls, takeFiles } from "./calls.js";
import { byId, element, fill } from "./dom.js";
import { loadTree, modelChanges, tree } from "./model.js";
import { showProposal } from "./proposal.js";
import { problemOf, showKeyRefusal } from "./service.js";
import { language, say, switchLanguage, tell } from "./words.js";

let problem; // why the model is not known yet

function showView() {
  const view = location.hash === "#file" ? "file" : "one";
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#${view}` ? "page" : null;
    byId(`${link.hash.slice(1)}-view`).hidden = !link.ariaCurrent;
  }
}

function showAll() {
  document.documentElement.lang = language();
  for (const node of document.querySelectorAll("[data-word]")) {
    fill(node, node.dataset.word.split(" ").map((word) => say(word)));
  }
  fill(byId("model"), tree && say("model", tree.model, tree.nodes.length));
  fill(byId("codes"), tree?.nodes.map(({ code, name }) => element("option", { value: code }, name)));
  byId("uncalibrated").hidden = !tree || tree.calibrated;
  fill(byId("uncalibrated"), tell({ code: "uncalibrated" }));
  byId("problem").hidden = Boolean(tree) || !problem;
  fill(byId("problem"), !tree && problem && tell(problem));
  showKeyRefusal();
  showProposal();
  showCalls();
  showView();
}

function refreshModel() {
  loadTree().catch((error) => {
    problem = problemOf(error);
    if (!tree) showAll();
  });
}

function take(files) {
  location.hash = "file";
  takeFiles([...files]);
}

byId("choose").onchange = ({ target }) => {
  take(target.files);
  target.value = ""; // so that the same file can be chosen again once it is mended
};
// A file dropped anywhere is taken: the browser would otherwise leave the page to open it.
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    byId("drop").classList.toggle("over", type === "dragover");
    if (type === "drop") take(event.dataTransfer.files);
  });
}
addEventListener("hashchange", showView);
document.onvisibilitychange = () => document.hidden || refreshModel();
modelChanges.addEventListener("change", showAll);
byId("language").onclick = () => {
  switchLanguage();
  showAll();
};

showAll();
refreshModel();
