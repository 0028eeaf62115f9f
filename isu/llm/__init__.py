"""A language model behind an OpenAI-compatible chat endpoint, in one of five roles."""

from isu.llm.endpoint import Endpoint, ModelWarning
from isu.llm.interpreter import ModelInterpreter
from isu.llm.phraser import ModelPhraser
from isu.llm.selector import ModelSelector
from isu.llm.simulator import ModelSimulator

__all__ = ["Endpoint", "ModelInterpreter", "ModelPhraser", "ModelSelector", "ModelSimulator", "ModelWarning"]
