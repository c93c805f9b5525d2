// Searching and sorting the tables, and the buttons that narrow them. The page reads without this.
"use strict";
(() => {
  const FIRST_ROWS = 20;
  const MORE_ROWS = 100;
  const collator = new Intl.Collator("en", { numeric: true, sensitivity: "base" });
  const all = (root, selector) => [...root.querySelectorAll(selector)];
  const number = (n) => n.toLocaleString("en");
  const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
  const keysOf = (element) => (element.dataset.keys ?? "").split(" ");

  // A word may be any part of a name, but 41 does not find 410 if there is a 41.
  function finder(word, entries) {
    const whole = /^\d+$/.test(word) && new RegExp(`(^|\\D)${word}(\\D|$)`);
    if (whole && entries.some(({ text }) => whole.test(text))) return (text) => whole.test(text);
    return (text) => text.includes(word);
  }

  function setUpListing(listing) {
    const [search, status, clear, more, body] = ["input", "[role=status]", ".clear", ".more", "tbody"]
      .map((selector) => listing.querySelector(selector));
    const headings = all(listing, "thead th");
    const choices = all(document, `[data-listing="${listing.id}"]`);
    const original = [...body.rows].map((row) => {
      const name = all(row, ".item").map((item) => item.textContent).join("\n");
      return { row, name, text: plain(name), keys: keysOf(row) };
    });
    let entries = original;
    let chosen = null;
    let limit = FIRST_ROWS;

    function show(newLimit = FIRST_ROWS) {
      limit = newLimit;
      const words = plain(search.value).split(/[\s,]+/).filter((word) => !["", "+"].includes(word));
      const finders = words.map((word) => finder(word, entries));
      const found = entries.filter(({ text, keys }) =>
        finders.every((finds) => finds(text)) && (!chosen || keys.includes(chosen.dataset.key)));
      const rows = found.slice(0, limit).map(({ row }) => row);
      for (const row of rows) {  // on a phone, each figure stands under its own heading
        all(row, "td").forEach((cell) => {
          cell.dataset.label = headings[cell.cellIndex].querySelector("span").textContent;
        });
      }
      body.replaceChildren(...rows);
      const isNarrowed = finders.length > 0 || chosen !== null;
      const noun = listing.dataset.noun + (original.length === 1 ? "" : "s");
      status.textContent = [
        isNarrowed ? `${number(found.length)} of ` : "",
        `${number(original.length)} ${noun}`,
        chosen ? ` (${chosen.dataset.label ?? `with ${chosen.textContent}`})` : "",
        rows.length < found.length ? `; the first ${number(rows.length)} are shown` : "",
      ].join("");
      clear.hidden = !isNarrowed;
      more.hidden = rows.length === found.length;
    }

    function choose(button) {
      chosen = button;
      search.value = "";
      for (const choice of choices) choice.setAttribute("aria-pressed", choice === chosen);
      show();
      listing.dispatchEvent(new Event("chosen"));
    }

    function sortBy(heading) {
      const column = heading.cellIndex;
      const wasSorted = heading.getAttribute("aria-sort");
      const rises = wasSorted ? wasSorted === "descending" : heading.matches(".text");
      const keyed = original.map((entry) => {
        const cell = entry.row.cells[column];
        const text = column ? cell.textContent : entry.name;
        return { entry, key: "value" in cell.dataset ? Number(cell.dataset.value) : text };
      });
      const compare = (a, b) => (typeof a === "string" ? collator.compare(a, b) : (a > b) - (a < b));
      keyed.sort((a, b) => compare(a.key, b.key) * (rises ? 1 : -1));
      entries = keyed.map(({ entry }) => entry);
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      heading.setAttribute("aria-sort", rises ? "ascending" : "descending");
      show(limit);
    }

    search.addEventListener("input", () => show());
    more.addEventListener("click", () => show(limit + MORE_ROWS));
    clear.addEventListener("click", () => {
      choose(null);
      search.focus();
    });
    headings.forEach((heading) => heading.addEventListener("click", () => sortBy(heading)));
    for (const button of choices) {
      button.addEventListener("click", () => {
        const isInPicture = button.closest(".network") !== null;
        choose(isInPicture && button === chosen ? null : button);
        if (!isInPicture) status.parentElement.scrollIntoView();
      });
    }
    show();
  }

  // The item that is pointed at, or else the chosen one, stands out with its partners.
  function setUpNetwork(network) {
    const [buttons, arcs] = [all(network, "li button"), all(network, "path")];
    const listing = document.getElementById(buttons[0].dataset.listing);
    const [onward, status] = [network.querySelector(".onward"), listing.querySelector("[role=status]")];
    function light(button = network.querySelector("[aria-pressed=true]")) {
      const lit = arcs.filter((arc) => keysOf(arc).includes(button?.dataset.key));
      const keys = lit.flatMap(keysOf);
      network.classList.toggle("has-lit", lit.length > 0);
      arcs.forEach((arc) => arc.classList.toggle("lit", lit.includes(arc)));
      buttons.forEach((other) => other.classList.toggle("lit", keys.includes(other.dataset.key)));
    }
    for (const button of buttons) {
      for (const event of ["pointerenter", "focus"]) button.addEventListener(event, () => light(button));
      for (const event of ["pointerleave", "blur"]) button.addEventListener(event, () => light());
    }
    listing.addEventListener("chosen", () => {
      light();
      onward.hidden = !network.querySelector("[aria-pressed=true]");
    });
    onward.addEventListener("click", () => status.parentElement.scrollIntoView());
  }

  document.documentElement.classList.add("has-scripts");
  all(document, ".listing").forEach(setUpListing);
  all(document, ".network").forEach(setUpNetwork);
  // In a notebook's frame, following a link to "#now" would load the notebook's own address.
  for (const link of all(document, "nav a")) {
    link.addEventListener("click", (event) => {
      event.preventDefault();
      const section = document.querySelector(link.getAttribute("href"));
      section.tabIndex = -1;
      section.focus({ preventScroll: true });
      section.scrollIntoView();
    });
  }
})();
