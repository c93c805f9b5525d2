"""The registry of miners. The command line, MOA's mirror and `load` find them here."""

# Class name: module. A module is imported on first use, since each brings numba with it.
MINERS = {
    "ExactMiner": "exact",
    "IncMine": "incmine",
    "IMCFI": "imcfi",
    "NewMoment": "newmoment",
    "Moment": "moment",
    "CloStream": "clostream",
    "Claim": "claim",
}
