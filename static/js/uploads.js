import { fetchJson } from "./shared/requests.js";

const CHUNK_BYTES = 2 << 20;

/**
 * Sends a file in chunks. It throws a Refusal.
 * @param {File} file
 * @param {(bytesSent: number) => void} [onProgress]
 * @returns {Promise<string>} The handle, for a command's field.
 */
export async function upload(file, onProgress) {
  let handle = "";
  for (let start = 0; !handle || start < file.size; start += CHUNK_BYTES) {
    const query = new URLSearchParams(handle ? { after: handle } : { name: file.name });
    const stored = await fetchJson(`/api/v1/uploads?${query}`, file.slice(start, start + CHUNK_BYTES));
    handle = stored.upload;
    onProgress?.(stored.size);
  }
  return handle;
}
