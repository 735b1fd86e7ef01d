// What the operator and the controllers did and saw.
import { parameter } from "../lib/address.js";
import { h } from "../lib/dom.js";
import { words } from "../lib/format.js";
import { MAX_EVENTS, watchEvents } from "../lib/sources.js";
import { heading, loaded } from "../parts/basics.js";
import { eventList } from "../parts/event_list.js";
import { choiceFilter, chosenPlace, filters, placeFilters, textFilter } from "../parts/filters.js";
import { paged } from "../parts/table.js";

const PAGE_SIZE = 50;

/** @param {Api.Summary} summary */
export function eventsView(summary) {
  const reading = watchEvents({ ...chosenPlace(), request_id: parameter("request").trim() });
  const severity = parameter("severity");
  return [
    heading("Events", `The latest ${MAX_EVENTS}, newest first.`),
    filters(
      placeFilters(summary),
      choiceFilter("Severity", "severity", ["error", "warning", "info"], words),
      textFilter("Request id", "request"),
    ),
    h(
      "div.card",
      {},
      loaded(reading, ({ events }) => {
        const found = events.filter((event) => ["", event.severity].includes(severity));
        return paged(found, PAGE_SIZE, eventList);
      }),
    ),
  ];
}
