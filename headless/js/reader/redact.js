// Replaces secrets in a frame's text for the duration of a screenshot.

/** The nodes whose texts listDisplayedTexts last returned. @type {(Text | HTMLInputElement | HTMLTextAreaElement)[]} */
const displayedNodes = [];

/** Returns the data of each text node and the value of each text field, in document order. */
function listDisplayedTexts() {
  displayedNodes.length = 0;
  /** @type {Node[]} */
  const stack = document.body ? [document.body] : [];
  for (let node = stack.pop(); node; node = stack.pop()) {
    if (node instanceof Text || node instanceof HTMLInputElement || node instanceof HTMLTextAreaElement) {
      displayedNodes.push(node);
    } else if (node instanceof Element && !NON_RENDERED_TAGS.has(node.localName)) {
      for (const child of getChildren(node).reverse()) stack.push(child);
    }
  }
  return displayedNodes.map((node) => (node instanceof Text ? node.data : node.value));
}

/** The texts that replaceDisplayedTexts overwrote, by index. @type {Record<number, string>} */
let originalTexts = {};

/** @param {Record<number, string>} replacements new texts, by index in the result of listDisplayedTexts */
function replaceDisplayedTexts(replacements) {
  originalTexts = {};
  for (const [index, text] of Object.entries(replacements)) {
    const node = displayedNodes[Number(index)];
    if (!node || (node instanceof HTMLInputElement && node.type === "password")) continue;
    originalTexts[Number(index)] = node instanceof Text ? node.data : node.value;
    if (node instanceof Text) node.data = text;
    else node.value = text;
  }
  return true;
}

const restoreDisplayedTexts = () => replaceDisplayedTexts(originalTexts);
