// The server's JSON, in which an array of numbers is {array: its type, data: base64}.

/** @type {Record<string, new (buffer: ArrayBuffer) => object>} */
const ARRAYS = { float32: Float32Array, float64: Float64Array, uint8: Uint8Array, uint16: Uint16Array };

/** @param {string} base64 */
export function bytesOf(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

/** @param {string} json */
export function unpack(json) {
  return JSON.parse(json, (_, value) =>
    value?.array in ARRAYS ? new ARRAYS[value.array](bytesOf(value.data).buffer) : value,
  );
}
