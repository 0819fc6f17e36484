// CSS cannot tell how wide a typeset formula is, so this decides where each reason stands.
(() => {
  const ROOM_FOR_A_REASON = 150; // pixels

  function arrange(derivation) {
    if (!derivation.clientWidth) return; // it is inside a closed fold
    derivation.classList.remove("stacked", "narrow");
    const overflows = () => derivation.scrollWidth > derivation.clientWidth + 1;
    const reason = derivation.querySelector("td.reason");
    if (overflows() || (reason && reason.clientWidth < ROOM_FOR_A_REASON)) {
      derivation.classList.add("stacked"); // each reason beneath its line
      if (overflows()) derivation.classList.add("narrow"); // and the left side above them all
    }
  }

  window.addEventListener("load", async () => {
    await window.MathJax?.startup?.promise;
    const widths = new WeakMap();
    const observer = new ResizeObserver((entries) => {
      for (const { target, contentRect } of entries) {
        if (widths.get(target) === contentRect.width) continue;
        widths.set(target, contentRect.width);
        requestAnimationFrame(() => arrange(target));
      }
    });
    document.querySelectorAll("div.derivation").forEach((element) => observer.observe(element));

    // MathJax cannot break an inline formula, so one that is wider than its paragraph scrolls.
    const markWide = () => {
      const wide = [...document.querySelectorAll("article :is(p, figcaption) > span.math")].filter(
        (maths) => maths.firstElementChild?.offsetWidth > maths.parentElement.clientWidth,
      );
      wide.forEach((maths) => maths.classList.add("wide"));
    };
    markWide();
    document.addEventListener("toggle", markWide, true);

    // On a small screen, a tap opens a figure at its full size.
    for (const picture of document.querySelectorAll("figure.figure img")) {
      const link = Object.assign(document.createElement("a"), { href: picture.src });
      picture.replaceWith(link);
      link.append(picture);
    }
  });
})();
