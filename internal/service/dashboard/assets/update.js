// Makes a page match a fresh copy of itself, without disturbing its reader.
//
// An element that the page has already is changed in place and never replaced. So it keeps its
// focus, its ticks and its scrolling. It is paired with its fresh copy by a key that the server
// gives it or, among siblings with the same key, by its order.

// Updates an element, and reports whether it now matches. Text that is selected waits for a later update.
export function update(root, fresh) {
  const selection = getSelection();
  const context = { selected: selection.isCollapsed ? null : selection.getRangeAt(0), complete: true };
  const landmarks = findLandmarks(root);
  updateElement(root, fresh, context);
  scrollBackTo(landmarks);
  return context.complete;
}

function updateElement(old, fresh, context) {
  // Whether a fold is open is the reader's choice.
  const names = new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()]);
  names.delete("open");
  for (const name of names) {
    const value = fresh.getAttribute(name);
    if (value === null) {
      old.removeAttribute(name);
    } else if (value !== old.getAttribute(name)) {
      old.setAttribute(name, value);
    }
  }
  updateChildren(old, fresh, context);
}

function updateNode(old, fresh, context) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeType === Node.ELEMENT_NODE) {
    updateElement(old, fresh, context);
  } else if (isSelected(old, context)) {
    context.complete = false;
  } else {
    old.data = fresh.data;
  }
}

function isSelected(node, context) {
  return context.selected?.intersectsNode(node) ?? false;
}

function keyOf(node) {
  return `${node.nodeName} ${node.id || (node.dataset?.key ?? node.dataset?.title ?? "")}`;
}

function updateChildren(parent, freshParent, context) {
  const unpaired = Map.groupBy(parent.childNodes, keyOf);
  const pairs = [...freshParent.childNodes].map((fresh) => ({ fresh, old: unpaired.get(keyOf(fresh))?.shift() }));
  for (const gone of [...unpaired.values()].flat()) gone.remove();

  let next = parent.firstChild; // All before it are in their places.
  for (const { fresh, old } of pairs) {
    // Moving a node would cost it the focus or the selection, so then its siblings make way.
    if (old && (old.contains(document.activeElement) || isSelected(old, context))) {
      while (old.parentNode && next !== old) {
        const sibling = next;
        next = next.nextSibling;
        sibling.remove();
      }
    }
    if (old === next) {
      next = next.nextSibling;
    } else {
      parent.insertBefore(old ?? fresh, next);
    }
    if (old) updateNode(old, fresh, context);
  }
}

// Returns the elements that the reader may be looking at, likeliest first, and where they are.
// At the top of the page there are none, so that what is new there shows.
function findLandmarks(root) {
  if (scrollY === 0) return [];
  const inUse = [getSelection().anchorNode?.parentElement, document.activeElement].filter((element) => element !== root && root.contains(element));
  const landmarks = [];
  const measure = (element) => {
    // Measuring what is in a closed fold would make the browser lay that out.
    const box = element.checkVisibility() ? element.getBoundingClientRect() : null;
    if (box && box.bottom > 0 && box.top < innerHeight) landmarks.push({ element, box });
    return box;
  };
  inUse.forEach(measure);
  for (const element of root.querySelectorAll("h2, p, pre, summary, figure, tr, .listing div")) {
    if (measure(element)?.top >= innerHeight) break;
  }
  return landmarks;
}

// Scrolls so that the first landmark which is still there is where it was.
function scrollBackTo(landmarks) {
  const landmark = landmarks.find(({ element }) => element.isConnected);
  if (!landmark) return;
  const moved = landmark.element.getBoundingClientRect().top - landmark.box.top;
  if (Math.abs(moved) >= 1) scrollBy(0, moved);
}
