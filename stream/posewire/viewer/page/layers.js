// Which layers this tab shows, with their legend. The choice outlasts a reload.
import { $ } from "./dom.js";

const KEY = "posewire.layers";
const boxes = [...$("layers").elements];

export const chosen = () => boxes.filter((box) => box.checked).map((box) => box.name);
export const onChange = (listener) => $("layers").addEventListener("change", listener);

function showLegend() {
  for (const item of $("legend").children) item.hidden = !chosen().includes(item.dataset.layer);
}

function withStorage(use) {
  try {
    use(sessionStorage);
  } catch {
    // A browser that blocks cookies blocks this too, and the layers are then not remembered.
  }
}

withStorage((storage) => {
  const saved = storage.getItem(KEY)?.split(" ");
  if (saved) for (const box of boxes) box.checked = saved.includes(box.name);
});
showLegend();
onChange(() => {
  showLegend();
  withStorage((storage) => storage.setItem(KEY, chosen().join(" ")));
});
