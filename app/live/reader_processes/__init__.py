"""Further web processes, which hold readers' sockets and nothing else. docs/scale.md describes them."""
