// Dragging with a mouse, a pen or a finger. The element needs `touch-action: none`, or a finger scrolls instead.

let start = null;

/** Where the pointer is in the element, from 0 to 1 each way. */
function fraction({ currentTarget, clientX, clientY }) {
  const { left, top, width, height } = currentTarget.getBoundingClientRect();
  return [(clientX - left) / width, (clientY - top) / height].map((at) => Math.min(1, Math.max(0, at)));
}

/** Props that call `move(now, start)` during a drag, and `end(finished)` after it. */
export function draggable(move, end) {
  const stop = (finished) => () => {
    if (start) end?.(finished);
    start = null;
  };
  return {
    onpointerdown(event) {
      if (!event.isPrimary || event.button) return;
      event.currentTarget.setPointerCapture(event.pointerId);
      start = fraction(event);
      move(start, start);
    },
    onpointermove: (event) => start && event.isPrimary && move(fraction(event), start),
    onpointerup: stop(true),
    onpointercancel: stop(false),
  };
}
