// Takes what has been erased since the search off its results.
import { erasedAmong, isCut, keepChecking } from "./erased.js";

keepChecking(async () => {
  const cards = [...document.querySelectorAll(".found")];
  const erased = await erasedAmong(cards.map(({ dataset }) => ({ id: dataset.lecture, startedAt: dataset.startedAt })));
  for (const card of cards) {
    const { gone, cuts } = erased[card.dataset.lecture];
    for (const line of card.querySelectorAll("[data-line]")) if (gone || isCut(cuts, line.dataset.line)) line.remove();
    if (!card.querySelector("[data-line]")) card.remove();
  }
});
