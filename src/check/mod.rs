//! Proves and runs a result against its original. Shares no logic with the passes.
