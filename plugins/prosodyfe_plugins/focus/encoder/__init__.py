"""The default English focus predictor: a fine-tuned transformer encoder on onnxruntime."""
