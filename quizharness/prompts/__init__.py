"""From a question to a prompt: a layout words it, and a family wraps it in chat markup."""
