"""Every stated limit. Input past one is refused with an error that quotes it."""

FILE_BYTES = 4_000_000
TABLE_BYTES = 64_000_000
SELECTOR_BYTES = 500_000_000
UTTERANCE_CHARACTERS = 2_000
LINE_CHARACTERS = 100_000  # in a chat, where a line may be moves
MOVES_PER_TURN = 100
REQUEST_BYTES = 64_000  # over HTTP
REPLY_BYTES = 1_000_000  # from a language model or an action server
PAST_TURNS = 50  # that a served selector or action is shown
STORY_RUNS = 500  # ways through one imported story
ID_CHARACTERS = 200  # of a conversation or a message
NESTING = 50  # brackets and prefix forms in a file, and the depth of a term
FIELDS = 2_000
TERM_SIZE = 1_000_000
NUMBER = 10**30
MEMBERS = 20_000  # of one container
STEPS = 10_000  # rounds of loops and calls of algorithms in one turn
CALLS = 200_000  # calls of recursive DEFs in one turn
TRIES = 5_000_000  # rounds of conditions that are three or more loops deep, in one turn
RECURSION = 200
ACTIONS = 20  # in one turn of a search or a server
INPUTS = 1_000_000  # in a search's scope
UNFOLDING = 100_000  # turns taken to find an automaton
NODES = 60  # of an automaton that is drawn
FAULTS = 100  # reported for one load
SCOPE = {"moves": 20, "depth": 6, "samples": 100}  # the most that a search can be asked for
