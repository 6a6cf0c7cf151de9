"use strict";
const words = document.getElementById("words");
const rows = Array.from(document.querySelectorAll("#list tbody tr"));
const texts = rows.map((row) => row.textContent.toLowerCase());

function search() {
  const wanted = words.value.toLowerCase().split(/\s+/);
  let found = 0;
  rows.forEach((row, index) => {
    const matches = wanted.every((word) => texts[index].includes(word));
    row.classList.toggle("filtered", !matches);
    found += matches;
  });
  document.getElementById("count").textContent = `${found} / ${rows.length}`;
  document.getElementById("nothing").hidden = found > 0;
}

words.addEventListener("input", search);
document.getElementById("search").hidden = false;
search();

// Older browsers ignore the style sheet's rule for this.
addEventListener("beforeprint", () => {
  for (const details of document.querySelectorAll("details")) details.open = true;
});
