// The languages that a student is likely to read, before they have chosen one.
import { locale } from "../page.js";

const browser = navigator.languages.map((tag) => tag.split("-")[0]);

/** The best first. An English interface says little: it is also what every language without one gets. */
export const ownLanguages = locale === "en" ? [...browser, locale] : [locale, ...browser, "en"];
