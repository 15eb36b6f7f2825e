// List each word of the page that is split across lines, cut off, or printed over another.
() => {
  const faults = [];
  const placed = [];
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const [node, parent] = [texts.currentNode, texts.currentNode.parentElement];
    if (!parent.checkVisibility() || parent.closest("#copy, textarea, select")) continue;
    for (const word of node.data.matchAll(/[\p{L}\d_]+([.,]\d+)*%?/gu)) {
      const range = new Range();
      range.setStart(node, word.index);
      range.setEnd(node, word.index + word[0].length);
      const [box, ...more] = range.getClientRects();
      if (!box) continue;
      if (more.some((other) => Math.abs(other.top - box.top) > 2)) faults.push(`split: ${word[0]}`);
      let scrolls = false;
      for (let frame = parent; frame && !scrolls; frame = frame.parentElement) {
        const [edge, { overflowX }] = [frame.getBoundingClientRect(), getComputedStyle(frame)];
        // On a screen, a table with no limit to its columns may scroll. Nothing else may spill out of its cell or the page.
        scrolls = frame.matches("#metrics, .scroll:has(> :is(.cells, .moves, .matrix))") && overflowX === "auto";
        const holds = overflowX !== "visible" || frame.matches("main, td, th, .box, .answers, .tiles > div, button");
        if (!scrolls && holds && (box.left < edge.left - 1 || box.right > edge.right + 1)) faults.push(`cut: ${word[0]}`);
      }
      if (parent.closest("figure")) placed.push([word[0], box, parent.closest("figure")]);
    }
  }
  for (const [at, [word, a, figure]] of placed.entries()) {
    for (const [other, b, its] of placed.slice(0, at)) {
      const across = Math.min(a.right, b.right) - Math.max(a.left, b.left);
      const down = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
      if (its === figure && across > 1 && down > 3) faults.push(`overlap: ${word} and ${other}`);
    }
  }
  if (document.documentElement.scrollWidth > innerWidth) faults.push("the page is too wide");
  return [...new Set(faults)];
}
