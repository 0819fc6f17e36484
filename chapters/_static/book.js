// What CSS cannot do, because it depends on how wide MathJax has made a formula.
(() => {
  const ROOM_FOR_A_REASON = 170; // pixels
  const GAP = 14;
  const SCROLLING = "article :is(div.math, td.left, td.line, .definitions, .numbers)";

  const widthOf = (cell) => Math.ceil(cell?.querySelector("mjx-container")?.offsetWidth ?? 0) + 4;

  // The reasons stand in a column beside the lines. A line too long for that pushes its reason
  // down a row, and if most lines are, every reason stands beneath its line.
  function arrange(derivation) {
    const full = derivation.clientWidth - 1;
    if (full < 0) return; // it is inside a closed fold
    const lines = [...derivation.querySelectorAll("td.line")].map(widthOf);
    const natural = widthOf(derivation.querySelector("td.left"));
    const leftAbove = natural + Math.max(...lines) > full || natural > 0.4 * full;
    const left = leftAbove ? GAP : natural;
    const short = lines.filter((line) => left + line + GAP + ROOM_FOR_A_REASON <= full);
    const stacked = 2 * short.length <= lines.length;
    const column = stacked ? GAP : Math.max(...short) + GAP;

    derivation.classList.add("arranged");
    derivation.classList.toggle("left-above", leftAbove);
    derivation.classList.toggle("stacked", stacked);
    derivation.style.setProperty("--left", `${left}px`);
    derivation.style.setProperty("--reason", `${full - left - column}px`);
    derivation.style.setProperty("--line", `${stacked ? full - left : column}px`);
  }

  // MathJax cannot break an inline formula, so one that is wider than its paragraph scrolls.
  function markWide() {
    const inline = "article :is(p, figcaption, td.reason) > span.math";
    [...document.querySelectorAll(inline)]
      .filter((maths) => widthOf(maths) > maths.parentElement.clientWidth + 4)
      .forEach((maths) => maths.classList.add("wide"));
  }

  // A browser may break the line on either side of a formula, and strand a comma or a bracket.
  function keepPunctuation(maths) {
    const { previousSibling: before, nextSibling: after } = maths;
    if (/^[.,;:?!)]/.test(after?.data ?? "")) {
      after.splitText(after.data.match(/^[.,;:?!)]+/)[0].length);
      maths.append(after);
    }
    if (before?.data?.endsWith("(")) maths.prepend(before.splitText(before.length - 1));
  }

  function markGoesOn(box) {
    box.classList.toggle("goes-on", box.scrollLeft + box.clientWidth < box.scrollWidth - 3);
  }

  function refresh() {
    markWide();
    document.querySelectorAll(SCROLLING).forEach(markGoesOn);
  }

  window.addEventListener("load", async () => {
    await window.MathJax?.startup?.promise;
    document.querySelectorAll("article span.math").forEach(keepPunctuation);
    const widths = new WeakMap();
    const observer = new ResizeObserver((entries) => {
      const resized = entries.filter((box) => widths.get(box.target) !== box.contentRect.width);
      resized.forEach((box) => widths.set(box.target, box.contentRect.width));
      if (resized.length) {
        requestAnimationFrame(() => {
          resized.filter((box) => box.target.matches("div")).forEach((box) => arrange(box.target));
          refresh();
        });
      }
    });
    document.querySelectorAll("article, div.derivation").forEach((box) => observer.observe(box));
    document.addEventListener("toggle", refresh, true);
    for (const box of document.querySelectorAll(SCROLLING)) {
      box.addEventListener("scroll", () => markGoesOn(box));
    }

    // On a small screen, a tap opens a figure at its full size.
    for (const picture of document.querySelectorAll("figure.figure img")) {
      const link = Object.assign(document.createElement("a"), { href: picture.src });
      picture.replaceWith(link);
      link.append(picture);
    }
  });
})();
