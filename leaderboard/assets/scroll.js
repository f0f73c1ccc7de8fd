// Above a table or figure that is wider than its box, a line names the columns that are out of sight.
(() => {
  const MAX_NAMES = 2;
  const cues = new WeakMap();

  function update(box) {
    if (!cues.has(box)) {
      cues.set(box, Object.assign(document.createElement("p"), { className: "scroll-cue" }));
      box.before(cues.get(box));
    }
    const cue = cues.get(box);
    cue.hidden = box.scrollWidth <= box.clientWidth + 1;
    if (cue.hidden) return;
    const right = box.getBoundingClientRect().right + 4;
    const names = [...box.querySelectorAll("thead th:not([aria-hidden])")].filter((cell) => cell.getBoundingClientRect().right > right).map((cell) => cell.dataset.title ?? cell.textContent.trim());
    const rest = names.length > MAX_NAMES ? ` and ${names.length - MAX_NAMES} more` : "";
    const atEnd = box.scrollLeft + box.clientWidth >= box.scrollWidth - 4;
    cue.textContent = atEnd ? "← Scroll back for the first columns" : `Scroll for ${names.slice(0, MAX_NAMES).join(", ") || "more"}${rest} →`;
    if (!box.scrollLeft) cue.style.minHeight = "";
    cue.style.minHeight = `${cue.offsetHeight}px`; // A shorter text must not move the table under the finger.
  }

  // The content is watched too, since it can grow while its box keeps its size.
  const resized = new ResizeObserver((entries) => requestAnimationFrame(() => entries.forEach(({ target }) => {
    const box = target.closest(".scroll");
    if (box?.isConnected) update(box);
    else resized.unobserve(target);
  })));
  const watch = (root) => root.querySelectorAll(".scroll, .scroll > *").forEach((node) => resized.observe(node));
  watch(document);
  new MutationObserver((changes) => changes.forEach(({ addedNodes }) => addedNodes.forEach((node) => node instanceof HTMLElement && watch(node))))
    .observe(document.body, { childList: true, subtree: true });
  addEventListener("scroll", ({ target }) => cues.has(target) && update(target), true);
})();
