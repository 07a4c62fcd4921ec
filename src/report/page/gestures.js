// Turns the mouse, the keyboard and fingers into moves of the timeline's view.

const DRAG_PIXELS = 3;
const KEY_ZOOM = 1.5;
const KEY_PAN = 0.15;

/**
 * @param {import("./viewer.js").Viewer} viewer
 * @param {WheelEvent} event
 */
function onWheel(viewer, event) {
  const scale = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
  const sideways = event.shiftKey ? event.deltaX || event.deltaY : event.deltaX;
  // A pinch on a touchpad comes as the wheel with Ctrl, in small steps.
  if (event.ctrlKey || event.metaKey) {
    const steps = Math.max(-40, Math.min(40, event.deltaY * scale));
    viewer.zoom(Math.exp(-steps / 80), viewer.timeAt(event.clientX));
  } else if (event.shiftKey || Math.abs(sideways) > Math.abs(event.deltaY)) {
    viewer.pan((sideways * scale) / viewer.plot.clientWidth);
  } else {
    return;
  }
  event.preventDefault();
}

/**
 * @param {import("./viewer.js").Viewer} viewer
 * @param {KeyboardEvent} event
 */
function onKey(viewer, event) {
  const key = event.ctrlKey || event.metaKey || event.altKey ? "" : event.key.toLowerCase();
  const around = viewer.pointer ? viewer.timeAt(viewer.pointer.clientX) : undefined;
  if (["w", "+", "="].includes(key)) viewer.zoom(KEY_ZOOM, around);
  else if (["s", "-"].includes(key)) viewer.zoom(1 / KEY_ZOOM, around);
  else if (["a", "arrowleft"].includes(key)) viewer.pan(-KEY_PAN);
  else if (["d", "arrowright"].includes(key)) viewer.pan(KEY_PAN);
  else if (key === "0") viewer.showAll();
  else return;
  event.preventDefault();
}

/**
 * A drag selects a range to zoom to. With Shift, or with a finger, it pans.
 * @param {import("./viewer.js").Viewer} viewer
 * @param {PointerEvent} down
 */
function onPress(viewer, down) {
  const { plot } = viewer;
  const anchor = viewer.timeAt(down.clientX);
  const pans = down.shiftKey || down.pointerType === "touch";
  let moved = false;
  plot.setPointerCapture(down.pointerId);
  plot.onpointermove = ({ clientX }) => {
    moved = moved || Math.abs(clientX - down.clientX) > DRAG_PIXELS;
    const time = viewer.timeAt(clientX);
    if (pans) viewer.pan((anchor - time) / viewer.length);
    else if (moved) viewer.selection = { from: Math.min(anchor, time), to: Math.max(anchor, time) };
  };
  plot.onpointerup = plot.onpointercancel = (up) => {
    plot.onpointermove = plot.onpointerup = plot.onpointercancel = null;
    if (viewer.selection) viewer.show(viewer.selection);
    else if (!moved && up.type === "pointerup") viewer.goToWaker(up);
    viewer.selection = null;
  };
}

/** @param {import("./viewer.js").Viewer} viewer */
export function listenForGestures(viewer) {
  const { plot, scroller } = viewer;
  plot.addEventListener("wheel", (event) => onWheel(viewer, event), { passive: false });
  plot.addEventListener("pointerdown", (event) => event.button || onPress(viewer, event));
  plot.addEventListener("dblclick", () => viewer.showAll());
  scroller.addEventListener("keydown", (event) => onKey(viewer, event));
  scroller.addEventListener("pointermove", (event) => viewer.point(event));
  scroller.addEventListener("pointerleave", () => viewer.point(null));
}
