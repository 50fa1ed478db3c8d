"""Built-in methods, in modules that import only what their family needs."""
