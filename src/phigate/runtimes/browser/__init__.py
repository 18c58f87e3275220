"""The `browser` tier: onnxruntime-web in headless Chromium."""
