// Tables, and the paging that bounds every list.
import { parameter, setParameters } from "../lib/address.js";
import { h } from "../lib/dom.js";
import { number } from "../lib/format.js";

/** @import { Child } from "../lib/dom.js" */

/**
 * On a narrow screen a row becomes a block, in which a `wide` cell has a line to itself.
 * @template T
 * @typedef {{title: string, cell: (row: T) => Child, kind?: "number" | "wide" | "tight"}} Column
 */

/**
 * @template T
 * @param {T[]} rows @param {(row: T) => string | number} key
 * @param {(Column<T> | false)[]} offered
 */
export function table(rows, key, offered) {
  const columns = offered.filter((column) => column !== false);
  const titles = columns.map(({ title, kind }) =>
    h("th", { key: title, scope: "col", class: kind }, title),
  );
  /** @param {T} row */
  const cells = (row) =>
    columns.map(({ title, kind, cell }) =>
      h("td", { key: title, class: kind, "data-title": title }, cell(row)),
    );
  return h(
    "table",
    {},
    h("thead", {}, h("tr", {}, titles)),
    h(
      "tbody",
      {},
      rows.map((row) => h("tr", { key: key(row) }, cells(row))),
    ),
  );
}

/**
 * Shows one page of `items`, which the address names by `name`, and the way to the others.
 * @template T
 * @param {T[]} items @param {number} size @param {(page: T[]) => Child} show @returns {Child}
 */
export function paged(items, size, show, name = "page") {
  const last = Math.max(1, Math.ceil(items.length / size));
  const page = Math.min(Math.max(1, Number.parseInt(parameter(name), 10) || 1), last);
  const [start, end] = [(page - 1) * size, Math.min(page * size, items.length)];
  /** Not `disabled`, which would drop the focus. @param {string} text @param {number} target */
  const step = (text, target) => {
    const possible = target >= 1 && target <= last;
    const onclick = () => possible && setParameters({ [name]: String(target) });
    return h("button", { type: "button", "aria-disabled": String(!possible), onclick }, text);
  };
  const range = `${number(start + 1)}–${number(end)} of ${number(items.length)}`;
  return [
    show(items.slice(start, end)),
    last > 1 &&
      h(
        "div.pager",
        {},
        h("span.muted", {}, range),
        step("Previous", page - 1),
        step("Next", page + 1),
      ),
  ];
}
