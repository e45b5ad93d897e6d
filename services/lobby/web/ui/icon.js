const SVG = "http://www.w3.org/2000/svg";

/** These are SVG paths on a 24 by 24 grid. A very short stroke draws a dot. */
const PATHS = {
  bot: "M7 8h10q3 0 3 3v5q0 3-3 3H7q-3 0-3-3v-5q0-3 3-3zM12 8V4.5M9 12.5v1.5M15 12.5v1.5",
  calendar: "M7 5h10q3 0 3 3v9q0 3-3 3H7q-3 0-3-3V8q0-3 3-3zM4 10h16M8.5 3v4M15.5 3v4",
  chart: "M5 20V5M12 20v-9M19 20v-4",
  check: "M6 12.5l4 4 8-9",
  close: "M6 6l12 12M18 6L6 18",
  dice: "M7 4h10q3 0 3 3v10q0 3-3 3H7q-3 0-3-3V7q0-3 3-3zM8.5 8.5h.1M15.4 8.5h.1M12 12h.1M8.5 15.5h.1M15.4 15.5h.1",
  erase: "M9 5.5h12v13H9L2.5 12zM12 9.5l5 5M17 9.5l-5 5",
  eye: "M2 12q10-13 20 0-10 13-20 0zM12 9.5a2.5 2.5 0 100 5 2.5 2.5 0 000-5",
  eyeShut: "M3 9q9 11 18 0M12 15v3.5M6.5 13l-2 3M17.5 13l2 3",
  filter: "M4 7h16M7 12h10M10 17h4",
  flag: "M5.5 21V4M5.5 5H19l-3.5 4.5L19 14H5.5",
  link: "M9.5 14.5l5-5M11 6.5l1.5-1.5a4.6 4.6 0 016.5 6.5L17.5 13M13 17.5L11.5 19A4.6 4.6 0 015 12.5L6.5 11",
  muted: "M3.5 9.5h3.5l5-4v13l-5-4H3.5zM16 9.5l5 5M21 9.5l-5 5",
  pencil: "M4 20l1-5L16 4l4 4L9 19zM13.5 6.5l4 4",
  person: "M12 4a4 4 0 100 8 4 4 0 000-8M4.5 20.5q1-5 7.5-5t7.5 5",
  plus: "M12 5v14M5 12h14",
  share: "M12 15V4M8 7.5L12 4l4 3.5M5 12v5q0 3 3 3h8q3 0 3-3v-5",
  sound: "M3.5 9.5h3.5l5-4v13l-5-4H3.5zM15.5 9q2 3 0 6M18.5 6q4.5 6 0 12",
  speech: "M7 4h10q3 0 3 3v6q0 3-3 3h-5l-5 4v-4q-3 0-3-3V7q0-3 3-3z",
  trophy: "M7 4h10v5a5 5 0 01-10 0zM7 6H4q0 5 3.5 5M17 6h3q0 5-3.5 5M12 14v6M8 20h8",
};

/**
 * Builds a decorative icon. Screen readers skip it, so its control needs a label.
 * @param {keyof typeof PATHS} name
 */
export function icon(name) {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("class", "icon");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", PATHS[name]);
  return svg;
}
