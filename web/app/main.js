// Draws the whole page from the address and the latest replies, whenever either changes.
import { patch } from "./lib/dom.js";
import { dropUnwatched } from "./lib/feeds.js";
import { onRedraw, redraw } from "./lib/redraw.js";
import { session, takeTicket } from "./lib/session.js";
import { applyTheme } from "./lib/theme.js";
import { frame } from "./parts/frame.js";
import { signInForm } from "./parts/sign_in.js";

async function followAddress() {
  await takeTicket();
  redraw();
}

applyTheme();
await followAddress();
onRedraw(() => {
  patch(document.body, session() ? frame() : signInForm());
  dropUnwatched();
});
addEventListener("hashchange", followAddress);
// Another tab has signed in or out, or changed the theme.
addEventListener("storage", () => {
  applyTheme();
  redraw();
});
