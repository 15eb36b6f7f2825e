// Find, make and update elements.

export const $ = (selector) => document.querySelector(selector);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Give `parent` this HTML by changing only what differs, so that the focus, a caret and a drag all survive. */
export function update(parent, html) {
  const focused = parent.contains(document.activeElement) && document.activeElement;
  updateChildren(parent, element("template", { innerHTML: html }).content);
  if (focused && !focused.isConnected) document.getElementById(focused.id)?.focus({ preventScroll: true });
}

function updateChildren(parent, fresh) {
  const [olds, news] = [[...parent.childNodes], [...fresh.childNodes]];
  news.forEach((node, at) => (olds[at] ? updateNode(olds[at], node) : parent.append(node)));
  olds.slice(news.length).forEach((node) => node.remove());
}

function updateNode(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeName !== fresh.nodeName || old.id !== fresh.id) return old.replaceWith(fresh);
  if (old.nodeType !== Node.ELEMENT_NODE) return (old.data = fresh.data);
  const { value } = fresh;
  for (const { name } of [...old.attributes]) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  updateChildren(old, fresh);
  if (old.matches("input, select") && old !== document.activeElement) old.value = value;
}
