// Asks before anything is changed. One question is open at a time.
import { h } from "../lib/dom.js";
import { pollNow } from "../lib/feeds.js";
import { asApiError } from "../lib/http.js";
import { redraw } from "../lib/redraw.js";
import { notice } from "../parts/basics.js";
import { withCode } from "../parts/concerns.js";

const RECEIPT_MS = 8_000;

/**
 * @typedef {object} Question
 * @property {string} title
 * @property {() => import("../lib/dom.js").Child} body Drawn anew at each update.
 * @property {Answer} [answer] Absent if the page cannot do it, and only says why.
 *
 * @typedef {object} Answer
 * @property {string} label
 * @property {(form: FormData) => Promise<string>} act Returns what to tell the user.
 */

/** @type {(Question & {busy?: boolean, problem?: string}) | undefined} */
let open;
/** The last one whose dialog has been opened. @type {Question | undefined} */
let shown;
let told = "";
let toldTimer = 0;

/** @param {Question} asked */
export function ask(asked) {
  open = asked;
  redraw();
}

// The browser then gives the focus back to what had it.
const close = () => document.querySelector("dialog")?.close();

/** @param {string} text */
function tell(text) {
  told = text;
  clearTimeout(toldTimer);
  if (text) toldTimer = setTimeout(() => tell(""), RECEIPT_MS);
  redraw();
}

/** @param {SubmitEvent & {target: HTMLFormElement}} event */
async function confirm(event) {
  event.preventDefault();
  const asked = open;
  if (!asked?.answer || asked.busy) return;
  Object.assign(asked, { busy: true, problem: "" });
  redraw();
  try {
    tell(await asked.answer.act(new FormData(event.target)));
    if (open === asked) close();
    pollNow();
  } catch (thrown) {
    const { status, message } = asApiError(thrown);
    asked.problem = status
      ? `Nothing was changed: ${message}`
      : "The service did not answer. It may still make the change, so look before you try again.";
    if (open !== asked) tell(asked.problem);
  }
  asked.busy = false;
  redraw();
}

export function question() {
  if (!open) return null;
  const asked = open;
  const { title, body, answer, busy, problem } = asked;
  const onclose = () => {
    if (open === asked) open = undefined;
    redraw();
  };
  /** @param {HTMLDialogElement} dialog */
  const after = (dialog) => {
    if (shown !== asked) dialog.showModal();
    shown = asked;
  };
  // The focus starts on "Cancel" unless the body claims it, so a stray Enter changes nothing.
  const cancel = { type: "button", autofocus: true, onclick: close };
  return h(
    "dialog",
    { "aria-labelledby": "question", onclose, after },
    h(
      "form",
      { onsubmit: confirm },
      h("h2", { id: "question" }, title),
      body(),
      h("div", { role: "alert" }, problem && notice("error", withCode(problem))),
      h(
        "div.actions",
        {},
        h("button", cancel, answer ? "Cancel" : "Close"),
        answer &&
          h("button.primary", { type: "submit", "aria-disabled": String(!!busy) }, answer.label),
      ),
    ),
  );
}

export const receipt = () => h("div.receipt", { role: "status" }, told && notice("info", told));
