/**
 * Runs in a frame, apart from the page's own scripts, on the nodes of its accessibility tree.
 * It tells what that tree does not: where each is, and what lies over it. It never reads a field's value.
 * @param {Node[]} nodes
 * @returns {string} JSON, in which a box is [left, top, right, bottom] in the frame's CSS pixels.
 */
function measure(...nodes) {
  const CONTROL = "a[href], button, label, summary, [role=button], [role=link], [onclick]";
  const remembering = (find, known = new Map()) => (key) =>
    known.has(key) ? known.get(key) : known.set(key, find(key)).get(key);
  const styleOf = remembering((element) => getComputedStyle(element));
  const parentOf = (node) => node.assignedSlot ?? node.parentElement ?? node.parentNode?.host;
  const lineage = remembering((node) => (node ? [node, ...lineage(parentOf(node))] : []));
  const holds = (outer, inner) => lineage(inner).includes(outer);
  const edges = ({ left, top, right, bottom }) => [left, top, right, bottom];
  const clip = (a, b) => a.map((edge, side) => (side < 2 ? Math.max : Math.min)(edge, b[side]));
  const area = ([left, top, right, bottom]) => Math.max(0, right - left) * Math.max(0, bottom - top);
  const opacityOf = remembering((element) => (element ? styleOf(element).opacity * opacityOf(parentOf(element)) : 1));
  const root = document.documentElement;
  const viewport = [0, 0, innerWidth, innerHeight];

  // The overflow of the root, or else of the body, is the viewport's.
  const isViewport = (element) =>
    element === root || (element === document.body && styleOf(root).overflow === "visible");
  const clipAround = (element) => {
    const { position } = styleOf(element);
    const container = position === "absolute" ? (element.offsetParent ?? root) : parentOf(element);
    return position === "fixed" || !container ? viewport : clipWithin(container);
  };
  const clipWithin = remembering((element) => {
    const { overflowX, overflowY, display } = styleOf(element);
    if (isViewport(element) || display === "inline" || display === "contents") return clipAround(element);
    const own = edges(element.getBoundingClientRect());
    const cuts = (side) => (side % 2 ? overflowY : overflowX) !== "visible";
    return clip(clipAround(element), own.map((edge, side) => (cuts(side) ? edge : viewport[side])));
  });
  const scrolls = (element) =>
    !isViewport(element) &&
    ((/auto|scroll/.test(styleOf(element).overflowY) && element.scrollHeight > element.clientHeight + 1) ||
      (/auto|scroll/.test(styleOf(element).overflowX) && element.scrollWidth > element.clientWidth + 1));
  const looksClickable = (element) =>
    element.hasAttribute("onclick") ||
    (styleOf(element).cursor === "pointer" && !element.matches("html, body, label") &&
      styleOf(parentOf(element)).cursor !== "pointer");

  const blocks = new Map();
  const blockOf = (element) => {
    const block = lineage(element).find((each) => !["inline", "contents"].includes(styleOf(each).display));
    return blocks.get(block) ?? blocks.set(block, blocks.size + 1).size;
  };
  const fixedPartOf = (element) => lineage(element).find((each) => /fixed|sticky/.test(styleOf(each).position));

  function effectOf(cover) {
    const { backgroundColor, backgroundImage } = styleOf(cover);
    const isPicture = backgroundImage !== "none" || cover.matches("img, video, canvas, iframe");
    const alpha = Number(backgroundColor.match(/(?:^rgba\(.*,|\/) ([\d.]+)\)/)?.[1] ?? 1) * opacityOf(cover);
    if (alpha > 0.95) return "hides";
    if (alpha > 0.05) return "scrim";
    return isPicture && opacityOf(cover) > 0.95 ? "probably hides" : "takes touches";
  }

  // What the browser's own hit test finds in front of `element`, at points spread over these boxes.
  function coversOf(element, boxes, isText) {
    const shares = element.matches("iframe") ? [0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99] : [0.1, 0.5, 0.9];
    const control = element.closest(CONTROL);
    const isOwn = (other) =>
      holds(control ?? element, other) || other.closest("label")?.control === element;
    const found = new Map();
    for (const [left, top, right, bottom] of boxes) {
      for (const [across, down] of shares.flatMap((x) => shares.map((y) => [x, y]))) {
        const stack = element.getRootNode().elementsFromPoint(left + across * (right - left), top + down * (bottom - top));
        const depth = stack.findIndex((other) => holds(element, other));
        // Of an element that takes no touches, the test does not say what is in front of it.
        const isInFront = (other) => fixedPartOf(other) && !holds(fixedPartOf(other), element);
        for (const other of depth < 0 ? stack.filter(isInFront) : stack.slice(0, depth)) {
          if (!isOwn(other)) found.set(other, holds(other, element) ? "takes touches" : effectOf(other));
        }
      }
    }
    if (!isText && styleOf(element).pointerEvents === "none") found.set(parentOf(element), "takes touches");
    return [...found].map(([cover, effect]) => ({
      effect,
      box: clip(edges(cover.getBoundingClientRect()), clipAround(cover)),
      by: nameOf(cover),
    }));
  }

  const covers = [];
  const nameOf = remembering((cover) => {
    const inside = nodes.findIndex((node) => node?.nodeType === Node.TEXT_NODE && holds(cover, node));
    return covers.push({ id: cover.id, text: inside, node: nodes.indexOf(cover) }) - 1;
  });

  function ofText(node) {
    const [range, element] = [document.createRange(), parentOf(node)];
    range.selectNodeContents(node);
    const lines = [...range.getClientRects()].map((line) => clip(edges(line), clipWithin(element))).filter(area);
    const isShown = lines.length > 0 && opacityOf(element) > 0.05;
    const whole = edges(range.getBoundingClientRect());
    return {
      box: isShown ? clip(whole, clipWithin(element)) : whole,
      shown: isShown,
      block: blockOf(element),
      covers: isShown ? coversOf(element, [...new Set([lines[0], lines.at(-1)])], true) : [],
    };
  }

  function ofElement(node) {
    // A checkbox that is drawn by its label is often shrunk to nothing, or put out of sight.
    const isTucked = node.labels?.length && area(clip(edges(node.getBoundingClientRect()), clipAround(node))) < 9;
    const element = isTucked && node.matches("[type=checkbox], [type=radio]") ? node.labels[0] : node;
    const whole = element.getBoundingClientRect();
    const isInline = styleOf(element).display === "inline" && !element.matches("img, svg, iframe, video, canvas");
    // The middle of a link that runs over two lines may be on other words.
    const parts = isInline ? [...element.getClientRects()] : [whole];
    const [box] = parts.map((part) => clip(edges(part), clipAround(element))).sort((a, b) => area(b) - area(a));
    // An input is often made clear, and laid over its own decoration.
    const isShown = Boolean(box && area(box)) && opacityOf(element.labels ? parentOf(element) : element) > 0.05;
    const clickable = looksClickable(node);
    const mayBeAimedAt = clickable || node.matches(`${CONTROL}, input, select, textarea, img, iframe, [role], [contenteditable]`);
    const scale = whole.width / element.offsetWidth || 1;
    const inset = (side) => (element[`client${side}`] + parseFloat(styleOf(element)[`padding${side}`])) * scale;
    return {
      box: isShown ? box : edges(whole),
      shown: isShown,
      inline: isInline,
      id: node.getAttribute("id") ?? "",
      clickable,
      scrolls: scrolls(node),
      password: node.matches("input[type=password i]"),
      placeholder: node.getAttribute("placeholder") ?? "",
      focused: node.matches(":focus") && document.hasFocus(),
      covers: isShown && mayBeAimedAt ? coversOf(element, [box], false) : [],
      origin: node.matches("iframe") ? [whole.left + inset("Left"), whole.top + inset("Top"), scale] : undefined,
    };
  }

  const measured = nodes.map((node) => {
    if (!node?.isConnected) return null;
    return node.nodeType === Node.TEXT_NODE ? ofText(node) : node.nodeType === Node.ELEMENT_NODE ? ofElement(node) : null;
  });
  const { offsetLeft, offsetTop, scale, width, height } = visualViewport;
  const page = document.scrollingElement ?? root;
  // Deep objects break `returnByValue`.
  return JSON.stringify({
    nodes: measured,
    covers,
    origin: [-offsetLeft, -offsetTop, scale * devicePixelRatio],
    scrolls: page.scrollHeight > height + 1 || page.scrollWidth > width + 1,
  });
}
