// Runs the scenario's wasm module like the native program: node run.mjs MODULE ARGUMENT...
import { readFileSync } from "node:fs";

const [path, ...words] = process.argv.slice(2);
const module = new WebAssembly.Module(readFileSync(path));

const imports = WebAssembly.Module.imports(module).map((item) => `${item.module}.${item.name}`);
if (imports.length > 0) {
  throw new Error(`the module needs glue, since it imports ${imports.join(", ")}`);
}

const { memory, resize_buffer, buffer_length, run } = new WebAssembly.Instance(module).exports;
// A view is void once the memory has grown, so each use makes its own.
function buffer(length = buffer_length()) {
  const start = resize_buffer(length);
  return new Uint8Array(memory.buffer, start, length);
}

const file = words[0] === "open" ? readFileSync(0) : Buffer.alloc(0);
const request = Buffer.concat([Buffer.from(`${words.join(" ")}\n`), file]);
buffer(request.length).set(request);
try {
  run();
} catch (trap) {
  console.error(new TextDecoder().decode(buffer()));
  throw trap;
}
process.stdout.write(Buffer.from(buffer()));
