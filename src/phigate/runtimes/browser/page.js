// Runs ONNX models for runtime.py. Every message, either way, is a JSON header and then a binary body.

const sessions = [];
const gpuBytes = { live: 0, peak: 0 };
let ort;
let provider = "wasm";
let gpuFault = null;

// WebGPU has no memory counter, so buffers are counted as they are made and destroyed.
function countGpuBuffers() {
  // A buffer that is dropped but not destroyed keeps its memory until it is collected.
  const live = new FinalizationRegistry((size) => (gpuBytes.live -= size));
  const { createBuffer } = GPUDevice.prototype;
  const { destroy } = GPUBuffer.prototype;
  GPUDevice.prototype.createBuffer = function (descriptor) {
    const buffer = createBuffer.call(this, descriptor);
    live.register(buffer, buffer.size, buffer);
    gpuBytes.live += buffer.size;
    gpuBytes.peak = Math.max(gpuBytes.peak, gpuBytes.live);
    return buffer;
  };
  GPUBuffer.prototype.destroy = function () {
    if (live.unregister(this)) gpuBytes.live -= this.size;
    destroy.call(this);
  };
}

// The device is made here and handed over, so the adapter that is reported is the one that computes.
async function openGpu() {
  const adapter = await navigator.gpu?.requestAdapter({ powerPreference: "high-performance" });
  if (!adapter) return null;
  countGpuBuffers();
  const requiredLimits = {};
  for (const name in adapter.limits) requiredLimits[name] = adapter.limits[name];
  const requiredFeatures = ["subgroups"].filter((name) => adapter.features.has(name));
  const device = await adapter.requestDevice({ requiredLimits, requiredFeatures });
  // A failed GPU command throws nothing and leaves zeros, which would read as a page with no text.
  device.addEventListener("uncapturederror", (event) => (gpuFault = event.error));
  device.lost.then((loss) => (gpuFault = loss));
  provider = { name: "webgpu", device };
  const { vendor, architecture, description, isFallbackAdapter } = adapter.info;
  return { name: [vendor, architecture, description].join(" ").trim(), software: isFallbackAdapter !== false };
}

const steps = {
  async start({ threads, webgpu }) {
    ort = await import(webgpu ? "./ort.webgpu.min.mjs" : "./ort.wasm.min.mjs");
    ort.env.logLevel = "fatal";
    ort.env.wasm.numThreads = threads;
    return [{ isolated: crossOriginIsolated, adapter: webgpu ? await openGpu() : null }];
  },

  async load(_header, body) {
    const session = await ort.InferenceSession.create(new Uint8Array(body), {
      executionProviders: [provider],
      logSeverityLevel: 4,
      extra: { session: { disable_cpu_ep_fallback: provider === "wasm" ? "0" : "1" } },
    });
    return [{ model: sessions.push(session) - 1 }];
  },

  async run({ model, shape }, body) {
    const session = sessions[model];
    const input = new ort.Tensor("float32", new Float32Array(body), shape);
    const output = (await session.run({ [session.inputNames[0]]: input }))[session.outputNames[0]];
    return [{ shape: output.dims }, output.data];
  },
};

async function answer(header, body) {
  try {
    const [reply, result] = await steps[header.step](header, body);
    if (gpuFault) throw new Error(gpuFault.message);
    return [{ ...reply, peakGpuBytes: gpuBytes.peak }, result];
  } catch (error) {
    return [{ error: String(error) }];
  }
}

const socket = new WebSocket(new URL("socket", location.href).href.replace("http", "ws"));
socket.binaryType = "arraybuffer";
let header;
socket.onmessage = async ({ data }) => {
  if (typeof data === "string") {
    header = JSON.parse(data);
    return;
  }
  const [reply, result = new ArrayBuffer(0)] = await answer(header, data);
  socket.send(JSON.stringify(reply));
  socket.send(result);
};
