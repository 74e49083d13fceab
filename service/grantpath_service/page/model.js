// The model that the service uses now. It can be reloaded while the page is open.
import { element } from "./dom.js";
import { call } from "./service.js";
import { say } from "./words.js";

export let tree = null;
export const modelChanges = new EventTarget();

export async function loadTree(signal) {
  const loaded = await call("taxonomy", null, signal);
  if (loaded.model === tree?.model) return;
  tree = loaded;
  modelChanges.dispatchEvent(new Event("change"));
}

// The tree that goes with an answer of this model. Every answer names its model, so a reload shows here.
export async function treeOf(model) {
  if (model !== tree?.model) await loadTree();
  return tree;
}

export const earlierModelNotice = (model) =>
  model !== tree.model && element("p.notice", {}, say("earlierModel", tree.model, model));
