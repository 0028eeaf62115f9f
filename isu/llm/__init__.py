"""A language model behind an OpenAI-compatible chat endpoint, in one of five roles."""
