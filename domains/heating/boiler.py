"""A pretend boiler. Each function is an action of the domain, and gets what has been agreed so far."""

_targets = {}
_slots = []


def setTarget(agreed):
    _targets[agreed["room"]] = agreed["target"]
    return "ok"


def addSlot(agreed):
    if agreed["start"] >= agreed["stop"]:
        return "failed"
    _slots.append((agreed["room"], agreed["day"], agreed["start"], agreed["stop"]))
    return "ok"


def clearSlots(agreed):
    _slots.clear()
    return "ok"


def switchOff(agreed):
    _targets.clear()
    return "ok"


def readTemperature(agreed):
    return f"temperature({max(_targets.values(), default=15)})"
