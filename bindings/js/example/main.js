import { Committee, EncryptionKey } from "quorate";

const form = document.querySelector("form");
const [error, output, download] = ["error", "ciphertext", "download"].map((id) =>
  document.getElementById(id),
);
const utf8 = (text) => new TextEncoder().encode(text);

async function encrypt(fields) {
  const file = new Uint8Array(await fields.get("committee").arrayBuffer());
  // A wallet has the fingerprint built in, and may then fetch the file from anyone.
  const committee = Committee.pin(file, fields.get("fingerprint"));
  const key = EncryptionKey.of(committee, fields.get("key"));
  return key.encrypt(utf8(fields.get("label")), utf8(fields.get("transaction")));
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  error.textContent = output.textContent = "";
  download.hidden = true;
  URL.revokeObjectURL(download.href);
  try {
    const ciphertext = await encrypt(new FormData(form));
    output.textContent = Array.from(ciphertext, (byte) => byte.toString(16).padStart(2, "0")).join("");
    download.href = URL.createObjectURL(new Blob([ciphertext]));
    download.hidden = false;
  } catch (refusal) {
    error.textContent = refusal.message;
  }
});
