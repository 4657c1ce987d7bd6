export const $ = (id) => document.getElementById(id);

// Rewriting the same text would make a screen reader say it again, and lose a selection.
export function write(element, text) {
  if (element.textContent !== String(text)) element.textContent = text;
}

// Shows the text, or hides the element if there is none.
export function tell(element, text) {
  element.hidden = !text;
  write(element, text ?? "");
}

// The least of 1, 2 and 5 times a power of ten that is at least `value`.
export function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * [1, 2, 5, 10].find((step) => step * power >= value);
}
