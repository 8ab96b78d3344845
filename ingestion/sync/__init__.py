"""Sources that stay in sync: each kind lists what it holds, and `syncer` makes the documents match."""
