// The server's messages: under the field that they are about, or else at the foot of the page.

import { button, el, iconButton } from "couplinglab/dom.js";

/** @import { Connection } from "couplinglab/connection.js" */
/** @import { Form } from "couplinglab/form.js" */

// A mild message with an offer goes by itself, since what it offers has a button elsewhere too.
const OFFER_MILLISECONDS = 10000;

export class Notice {
  /** @param {Connection} server @param {Form[]} forms */
  constructor(server, forms) {
    this.server = server;
    this.forms = forms;
    this.el = el(".notice", { role: "alert", hidden: true });
  }

  /**
   * An offer has a label, and a link to open or a command to send.
   * @param {Payload.Notice} notice
   */
  show(notice) {
    const atField = this.forms.map((form) => form.blame(notice?.key, notice?.text, notice?.place)).includes(true);
    clearTimeout(this.timer);
    this.el.hidden = !notice || atField;
    this.isMild = this.el.classList.toggle("mild", Boolean(notice?.mild));
    if (!notice) return;
    const dismiss = () => {
      this.el.hidden = true;
    };
    const { offer } = notice;
    const accept = () => {
      dismiss();
      this.server.send(offer.command ?? "open_link", offer.command ? {} : { link: offer.link });
    };
    this.el.replaceChildren(
      el("span", {}, notice.text),
      offer ? button(offer.label, accept) : "",
      iconButton("close", "Dismiss", dismiss),
    );
    if (notice.mild && offer) this.timer = setTimeout(dismiss, OFFER_MILLISECONDS);
  }
}
