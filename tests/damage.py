"""Small changes to `qud`, as the text to replace and its replacement."""

# Only once the three questions are answered is the QUD empty, so a fourth turn is needed.
LATE_ANSWER = (
    "CLASS: downdate",
    """U-RULE: integrateLateAnswer
  PRE: val(SHARED.LM, answer(sys, P(V))), fits(P, V), empty(SHARED.QUD)
  EFF: add(SHARED.BEL, P(V))
CLASS: downdate""",
)
LATE_DENIAL = (
    "CLASS: downdate",
    """U-RULE: integrateLateDenial
  PRE: val(SHARED.LM, answer(sys, ~P)), empty(SHARED.QUD), empty(PRIVATE.AGENDA), in(SHARED.BEL, P)
  EFF: add(SHARED.BEL, ~P)
CLASS: downdate""",
)
# After the same city twice, the system asks no more.
FALLS_SILENT = (
    "PRE: empty(SHARED.QUD), fst(PRIVATE.AGENDA, raise(Q))",
    """PRE: empty(SHARED.QUD), fst(PRIVATE.AGENDA, raise(Q)),
       not (in(SHARED.BEL, P(V)), in(SHARED.BEL, R(V)), P != R)""",
)
NEVER_PUSHES = ("EFF: push(SHARED.QUD, Q), pop(PRIVATE.AGENDA)", "EFF: pop(PRIVATE.AGENDA)")
POPS_TWICE = ("EFF: pop(SHARED.QUD)", "EFF: pop(SHARED.QUD), pop(SHARED.QUD)")
NEVER_ENDS = ("EFF: pop(SHARED.QUD)", "EFF: add(SHARED.BEL, ~sleeper)")
