//! Fused CPU operations for BERT encoders.
