// The proposals are not all there yet. Asks again, unless the lecturer is choosing another language.
setInterval(() => document.activeElement.closest("form") || location.reload(), 5000);
