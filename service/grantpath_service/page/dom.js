export const byId = (id) => document.getElementById(id);

// Strings among the children become text nodes, so a proposal can never become markup.
export const fill = (parent, ...children) => parent.replaceChildren(...children.flat(Infinity).filter(Boolean));

// For a screen reader.
export const announce = (words) => fill(byId("status"), words);

// element("li.path", {title: "…"}, child, …)
export function element(selector, properties, ...children) {
  const [tag, ...classes] = selector.split(".");
  const made = Object.assign(document.createElement(tag), properties);
  made.classList.add(...classes);
  fill(made, children);
  return made;
}
