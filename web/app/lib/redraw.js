// Lets any module ask for the page to be drawn again. All who ask before the next frame share one.

/** @type {(() => void) | undefined} */
let draw;
let due = false;

/** Sets what draws the page, and calls it. @param {() => void} callback */
export function onRedraw(callback) {
  draw = callback;
  draw();
}

export function redraw() {
  if (due) return;
  due = true;
  requestAnimationFrame(() => {
    due = false;
    draw?.();
  });
}
