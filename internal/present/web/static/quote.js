// Puts the cursor on the line of a mistake, and stops an upload that is too large before it is sent.
const form = document.getElementById("upload");

function goToLine(number) {
  const field = form.elements.text;
  const lines = field.value.split("\n");
  const end = lines.slice(0, number).join("\n").length;
  field.focus({ preventScroll: true });
  field.setSelectionRange(end, end);
  field.scrollTop = (field.scrollHeight * (number - 1)) / lines.length - field.clientHeight / 2;
}

function checkSize() {
  const fields = [...form.querySelectorAll("[type=file]")];
  const files = fields.flatMap((field) => [...field.files]);
  const { maxBytes, maxFiles } = form.dataset;
  const fits = files.length <= maxFiles && files.reduce((sum, file) => sum + file.size, 0) <= maxBytes;
  const problem = `A page takes at most ${maxBytes / 2 ** 20} MiB in ${maxFiles} files. Choose fewer, or use gridbroker submit.`;
  for (const field of fields) field.setCustomValidity(fits || field.files.length === 0 ? "" : problem);
}

const line = document.getElementById("problem")?.dataset.line;
if (line) goToLine(Number(line));
form.addEventListener("change", checkSize);
