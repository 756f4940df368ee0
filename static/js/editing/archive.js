// Notes and flags on a kept lecture's page.
import { lecture } from "../archive/lecture.js";
import { byId } from "../page.js";
import { markLines } from "./marks.js";
import { dropErasedQuotes, notesOf } from "./notes.js";

const held = { id: lecture.id, startedAt: Number(byId("line-menu").dataset.startedAt) };

// Where there is audio, a tap on a line plays it.
markLines(lecture, () => held, () => !document.querySelector(".has-audio"));
lecture.addEventListener("download", ({ detail }) => detail.notes.push(...notesOf(lecture.id)));
dropErasedQuotes();
