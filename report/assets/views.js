// What the reader has done to a page: its sorting, filters, pinned line and scroll
// positions. Each entry of the browser's history has its own view, so Back, Forward
// and a reload all show the page as it was left.
"use strict";

const viewsKey = "loopsmith " + location.pathname;
const mostViews = 200;

// A browser may forbid storage to a local file. Back still works then.
function loadViews() {
  try {
    return new Map(JSON.parse(sessionStorage.getItem(viewsKey)));
  } catch {
    return new Map();
  }
}

const views = loadViews();

function storeViews() {
  try {
    sessionStorage.setItem(viewsKey, JSON.stringify([...views].slice(-mostViews)));
  } catch {
    // As in loadViews.
  }
}

// `blocks` has an object for each block of the page, in which it keeps what it likes.
function viewOfEntry() {
  if (!history.state?.view)
    history.replaceState({view: `${Date.now()} ${Math.random()}`}, "");
  const name = history.state.view;
  const view = views.get(name) ?? {blocks: [], top: 0, scrolls: [], opened: []};
  views.delete(name);
  views.set(name, view);
  return view;
}

function scrollingParts() {
  return [...document.querySelectorAll("main .frame, main .listing")];
}

function foldingParts() {
  return [...document.querySelectorAll("main details")];
}

function rememberPositions(view) {
  view.top = scrollY;
  view.scrolls = scrollingParts().map((part) => [part.scrollLeft, part.scrollTop]);
  view.opened = foldingParts().map((part) => part.open);
}

function restorePositions(view) {
  foldingParts().forEach((part, index) => part.open = Boolean(view.opened[index]));
  scrollingParts().forEach((part, index) => part.scrollTo(...view.scrolls[index] ?? [0, 0]));
  scrollTo(0, view.top);
}

history.scrollRestoration = "manual";
