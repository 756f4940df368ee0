// On every ordinary page, so that erased text leaves the browser even if its notes are never opened again.
import { dropErasedQuotes } from "./notes.js";

dropErasedQuotes();
