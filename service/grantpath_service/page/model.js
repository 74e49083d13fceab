// The model that the service uses now. It can be reloaded while the page is open.
import { element } from "./dom.js";
import { call } from "./service.js";
import { say } from "./words.js";

export let tree = null;
export const modelChanges = new EventTarget();

export async function loadTree(signal) {
  const loaded = await call("taxonomy", null, signal);
  const json = JSON.stringify(loaded); // the desks may change under one model
  if (json === tree?.json) return;
  tree = { ...loaded, json, byCode: new Map(loaded.nodes.map((node) => [node.code, node])) };
  modelChanges.dispatchEvent(new Event("change"));
}

// The tree that goes with an answer of this model. Every answer names its model, so a reload shows here.
export async function treeOf(model) {
  if (model !== tree?.model) await loadTree();
  return tree;
}

// The fields with which the page asks for all that it shows of one proposal.
export const inFull = () => ({ explain: true, ...(tree?.has_archive && { similar: 5 }) });

export const earlierModelNotice = (model) =>
  model !== tree.model && element("p.notice", {}, say("earlierModel", tree.model, model));
