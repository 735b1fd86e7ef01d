// What is shown until this browser has a session.
import { h } from "../lib/dom.js";
import { signIn, signInProblem } from "../lib/session.js";
import { notice } from "./basics.js";

/** @param {SubmitEvent & {target: HTMLFormElement}} event */
function submit(event) {
  event.preventDefault();
  signIn(String(new FormData(event.target).get("token")).trim(), "That is not the token.");
}

export const brand = () =>
  h("span.brand", {}, h("img", { src: "dashboard/icon.svg", alt: "" }), "Muster");

export function signInForm() {
  document.title = "Sign in · Muster";
  const token = { name: "token", type: "password", required: true, autofocus: true };
  return h(
    "main.sign-in",
    {},
    h(
      "form.card",
      { onsubmit: submit },
      brand(),
      h("h1", {}, "Sign in"),
      h("p.muted", {}, "Run ", h("code", {}, "muster dashboard"), ", or give the service's token."),
      h("div", { role: "alert" }, signInProblem && notice("error", signInProblem)),
      h("label", {}, "Token", h("input", { ...token, autocomplete: "off" })),
      h("button.primary", { type: "submit" }, "Sign in"),
      h("p.muted.small", {}, "The browser keeps a session that expires, and never the token."),
    ),
  );
}
