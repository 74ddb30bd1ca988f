//! Tokenizers, encoders, heads, training, metrics and model files.
