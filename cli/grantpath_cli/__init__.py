"""The `grantpath` command. Its modules import the heavy packages late, so `--help` is instant."""
