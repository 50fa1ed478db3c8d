"""Built-in metrics. One that does not apply to a method returns None."""
